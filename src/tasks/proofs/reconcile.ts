import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { shorten } from "../../base/text.ts";
import { checkOf } from "../../domain/change.ts";
import { type Finding, openQuestionsOf, proofOf } from "../../domain/proof.ts";
import type { Task } from "../../domain/task.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { msUntilQuiet } from "../quiet.ts";
import { experimentFor, type Subject } from "./experiments.ts";
import { findingOf } from "./findings.ts";
import { refreshProof, versionOf } from "./refresh.ts";

const jobKeyOf = (taskId: string): string => `proof/${taskId}`;

export const cancelProof = ({ background }: TaskHost, taskId: string): Promise<void> =>
  background.cancel(jobKeyOf(taskId));

const isDue = (task: Task): boolean =>
  openQuestionsOf(proofOf(task)).length > 0 && checkOf(task)?.state === "passed" && !whyNotNow(task, "task.ship");

/** Has the open questions of a task's proof answered in the background, once its thread is quiet. */
export async function reconcileProof(host: TaskHost, id: string): Promise<number | undefined> {
  const task = await host.store.tasks.find(id);
  const project = task && isDue(task) ? await findProject(host, task.project) : undefined;
  if (!task || !project?.check) return void cancelProof(host, id);
  const version = versionOf(task, project);
  // The project's settings have changed. Saving the new questions leads back here.
  if (task.proof?.version !== version) return void (await refreshProof(host, task));

  const wait = msUntilQuiet(host, task, project);
  const sessions = await host.sessions.findAll([...task.sessions.map(({ key }) => key), task.sessionKey]);
  const session = sessions.find(({ archivedAt }) => archivedAt === undefined);
  if (wait || !session) {
    void cancelProof(host, id);
    return wait || undefined;
  }
  const subject = { task, session, project: { ...project, check: project.check } };
  host.background.want({ key: jobKeyOf(id), version, run: (signal) => prove(host, { ...subject, signal }, version) });
  return undefined;
}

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
