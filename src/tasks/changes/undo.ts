import { Refusal } from "../../base/errors.ts";
import { count, quote } from "../../base/text.ts";
import { type Step, stepOf } from "../../domain/change.ts";
import type { Session } from "../../domain/session.ts";
import type { Task, UndoOperation } from "../../domain/task.ts";
import { rewindConversation } from "../../host/turn/rewind.ts";
import { Git } from "../../workspace/git/git.ts";
import { countLines } from "../../workspace/git/worktree-diff.ts";
import { leaveNote } from "../agent-mail.ts";
import { endCheck } from "../checks/check.ts";
import type { TaskHost } from "../context.ts";
import { idOfTaskIn } from "../records.ts";
import { moveWorktree } from "./move.ts";
import { recordSnapshot } from "./snapshots.ts";

const PATHS_TOLD = 20;
const NOTHING = {
  undo: "There is nothing to undo: no turn has changed a file since the task began or its base last moved.",
  redo: "There is nothing to redo. `/redo` brings back what `/undo` took, until the files change again.",
};

/** Takes one step back or forth. Returns what was done, as a sentence. */
export async function takeStep(host: TaskHost, session: Session, operation: UndoOperation): Promise<string> {
  const stored = await host.tasks.get(idOfTaskIn(session));
  const task = stored.movedFor === operation.id ? stored : await moveOneStep(host, session, operation);
  const { id, kind, by, place } = operation;
  const step = stepOf(task, kind);
  if (!step) throw new Refusal(NOTHING[kind]);

  const isUndo = kind === "undo";
  const git = await Git.open(host.settings, task.worktree.repository);
  const paths = (await countLines(git, [step.before, step.after, "--"])).map(({ path }) => path);
  const done = `${isUndo ? "undid" : "redid"} ${step.turn ? `the turn ${quote(step.turn.title, 80)}` : "the edits made between turns"}`;
  const listed = [...paths.slice(0, PATHS_TOLD), ...(paths.length > PATHS_TOLD ? ["…"] : [])].join(", ");
  const note = `[${quote(by.name, 60)} ${done}. These files are again as they were ${isUndo ? "before" : "after"} it: ${listed}]`;
  const hasRewound = await informAgents(host, task, step, isUndo, note);
  const text = `${isUndo ? "↩️" : "↪️"} ${quote(by.name, 60)} ${done} (${count(paths.length, "file")}).`;
  await host.poster.post(`step/${id}`, place, { kind: "notice", text });
  const undoneAt = isUndo && hasRewound && task.operation?.kind === kind ? task.operation.transcriptLength : undefined;
  await host.tasks.report(task.id, { type: "step-taken", direction: kind, undoneAt });
  return `You ${done}.`;
}

async function moveOneStep(host: TaskHost, session: Session, operation: UndoOperation): Promise<Task> {
  const { id: cause, kind, shownTree = "", onlyTurnOf } = operation;
  await endCheck(host, idOfTaskIn(session));
  // What was edited by hand becomes a step, so that none of it is lost.
  const task = await recordSnapshot(host, session);
  if (!task.tree.startsWith(shownTree))
    throw new Refusal("The files have changed since that card. Look at the new one.");
  const step = stepOf(task, kind);
  if (!step) throw new Refusal(NOTHING[kind]);
  if (onlyTurnOf && onlyTurnOf !== step.turn?.askedBy)
    throw new Refusal(`The files have changed since your turn. Ask the task's owner to ${kind}.`);

  const author = step.turn && (await host.sessions.get(step.turn.sessionKey));
  const transcriptLength = author && (await host.transcripts.of(author)).length;
  const [before, after] = kind === "undo" ? [step.after, step.before] : [step.before, step.after];
  return moveWorktree(
    host,
    session,
    { cause, before, after },
    { type: "operation", operation: { ...operation, transcriptLength } },
  );
}

/**
 * The native session whose turn it was goes back or forth with it. Any other reads `note` with its next message.
 * Returns whether a conversation moved.
 */
async function informAgents(
  host: TaskHost,
  task: Task,
  { turn }: Step,
  isUndo: boolean,
  note: string,
): Promise<boolean> {
  const length = isUndo ? turn?.begunAt : turn?.undoneAt;
  let hasRewound = false;
  for (const session of await host.sessions.findAll(task.sessions.map(({ key }) => key))) {
    const canRewind = session.key === turn?.sessionKey && !session.acp && length !== undefined;
    if (canRewind && (await host.workload.whenIdle(session.key, () => rewindConversation(host, session, length))))
      hasRewound = true;
    else await leaveNote(host, session.key, note);
  }
  return hasRewound;
}
