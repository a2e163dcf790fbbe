import { quote } from "../../base/text.ts";
import { alreadyFailingOn, type Change, checkOf } from "../../domain/change.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { handToAgent } from "../agent-mail.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { idOfTaskIn } from "../records.ts";
import { oldFailuresNote } from "./blame.ts";

export const isFixTurn = ({ mails }: Turn): boolean => mails.some(({ purpose }) => purpose === "fix-check");

/** Skip a turn that changed no files, if the last check's failure has been handled. */
function answersForFiles(turn: Turn, { steps, applied }: Change): boolean {
  const goesOn = turn.mails.some(({ kind, answers, handoverId }) => kind === "announce" || answers || handoverId);
  return steps[applied - 1]?.turn?.id === turn.id || isFixTurn(turn) || goesOn;
}

/** Sends a failed check back to the agent while it has attempts left. After that, the card tells the person. */
export async function passOnFailure(host: TaskHost, turn: Turn): Promise<void> {
  const { session, payer, runId, place } = turn;
  const [project, task] = await Promise.all([findProject(host, session.project), host.tasks.get(idOfTaskIn(session))]);
  const check = checkOf(task);
  if (!project?.check || check?.state !== "failed" || !answersForFiles(turn, task)) return;
  if (alreadyFailingOn(task) || session.planning) return;
  const isNewRequest = turn.mails.some(({ author, kind }) => author || kind === "task");
  const { fixes } = await host.tasks.report(task.id, { type: "fix-attempt", turnId: turn.id, isNewRequest });
  if (!fixes || fixes.attempts > project.fixAttempts) return;

  const [id, attempt] = [`failed-check/${turn.id}`, `${fixes.attempts} of ${project.fixAttempts}`];
  const text = [
    `Fix the failed check (attempt ${attempt})`,
    `[Bobbin ran ${quote(project.check)} on your changes: ${check.summary}]`,
    check.output,
    ...oldFailuresNote(check.redBase),
  ].join("\n");
  await handToAgent(host, session, { id, text, payer, runId, place, purpose: "fix-check" });
  const notice = `🔁 The check failed, so it goes back to the agent (${attempt}).`;
  if (place) await host.poster.post(id, place, { kind: "notice", text: notice });
}
