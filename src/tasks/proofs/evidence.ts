import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { shorten } from "../../base/text.ts";
import { checkOf } from "../../domain/change.ts";
import { type Finding, openQuestionsOf, proofOf } from "../../domain/proof.ts";
import type { Task } from "../../domain/task.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import type { TaskHost } from "../context.ts";
import type { Evidence } from "../evidence.ts";
import { experimentFor, type Subject } from "./experiments.ts";
import { findingOf } from "./findings.ts";
import { refreshProof, versionOf } from "./refresh.ts";

const isDue = (task: Task): boolean =>
  openQuestionsOf(proofOf(task)).length > 0 && checkOf(task)?.state === "passed" && !whyNotNow(task, "task.ship");

/** Answers the open questions of a task's proof. */
export const proofEvidence: Evidence = {
  name: "proof",
  async plan(host, { task, project, session }) {
    if (!project.check || !isDue(task)) return undefined;
    const version = versionOf(task, project);
    // The project's settings have changed. Saving the new questions leads back here.
    if (task.proof?.version !== version) return void (await refreshProof(host, task));
    const subject = { task, session, project: { ...project, check: project.check } };
    return { version, run: (signal) => prove(host, { ...subject, signal }, version) };
  },
};

async function prove(host: TaskHost, subject: Subject, version: string): Promise<void> {
  const { task, signal } = subject;
  for (const question of openQuestionsOf((await host.tasks.get(task.id)).proof)) {
    const finding = await experimentFor(host, subject, question)
      .then(findingOf)
      .catch((error: unknown): Finding => {
        if (signal.aborted || error instanceof ShuttingDown) throw error;
        // Whatever went wrong, the question must not stay pending.
        const isRefusal = error instanceof Refusal;
        host.log[isRefusal ? "info" : "error"]({ err: error, task: task.id }, "A proof could not be run.");
        return { state: "unknown", reason: isRefusal ? shorten(error.message, 200) : "Bobbin's log has the cause." };
      });
    signal.throwIfAborted();
    await host.tasks.report(task.id, { type: "proof-found", version, question, finding });
  }
}
