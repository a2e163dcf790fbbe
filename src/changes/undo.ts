import { Refusal } from "../base/errors.ts";
import { count, quote } from "../base/text.ts";
import { type Change, checkOf, type Step, stepOf } from "../domain/change.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { rewindConversation } from "../host/turn/rewind.ts";
import { countLines } from "../workspace/git/worktree-diff.ts";
import { moveFilesSafely } from "../worktrees/overwriting.ts";
import { showCard } from "./card.ts";
import { checkInBackground, stopChecks } from "./check.ts";
import { recordChange } from "./recording.ts";
import { changeIdOf, findChange, saveChange, sessionsAtWork, withChange, worktreeOf } from "./records.ts";
import { refuseIfInUse, sharedBy } from "./shared.ts";
import { sizeOf, takeSnapshot } from "./snapshots.ts";

type Moving = NonNullable<Change["moving"]>;

const PATHS_TOLD = 20;
const NOTHING = {
  undo: "There is nothing to undo: no turn has changed a file since the task began or its base last moved.",
  redo: "There is nothing to redo. `/redo` brings back what `/undo` took, until the files change again.",
};

const nameOf = ({ turn }: Step): string =>
  turn ? `the turn ${quote(turn.title, 80)}` : "the edits made between turns";

/** Takes one step back or forth. `shownTree` is the start of the tree that the tapped card showed. */
export async function takeStep(
  host: HostContext,
  session: Session,
  moving: Moving,
  shownTree?: string,
): Promise<string> {
  const worktree = worktreeOf(session);
  const { direction } = moving;
  const refuseIfBusy = async (): Promise<void> => {
    if ((await sessionsAtWork(host, worktree)).length > 0)
      throw new Refusal(`A turn is running in this worktree. Wait for it, or \`/stop\` it, and then ${direction}.`);
  };
  await refuseIfBusy();
  const known = await findChange(host, session);
  if (!known || known.discarded?.state === "removed") throw new Refusal(NOTHING[direction]);
  await refuseIfInUse(host, known);
  // One that failed halfway must not be mistaken for somebody's edits.
  if (known.moving) return finishStep(host, known);

  stopChecks(host, (each) => each.worktree?.path === worktree.path);
  const name = await sharedBy(host).checkLocks.run(changeIdOf(worktree), async () => {
    // What was edited by hand becomes a step, so that none of it is lost.
    const seen = (await recordChange(host, session)) ?? known;
    const step = stepOf(seen, direction);
    const isStale = shownTree !== undefined && !seen.tree.startsWith(shownTree);
    if (!step || isStale) {
      await showCard(host, session);
      throw new Refusal(isStale ? "The files have changed since that card. Look at the new one." : NOTHING[direction]);
    }
    if (moving.onlyTurnOf && moving.onlyTurnOf !== step.turn?.askedBy) {
      await showCard(host, session);
      throw new Refusal(`The files have changed since your turn. Ask the task's owner to ${direction}.`);
    }
    await refuseIfBusy();
    return asOwner(host, step, () =>
      withChange(host, worktree, async (change) => {
        if (change?.tree !== seen.tree)
          throw new Refusal("The files have just changed. Look at the card, and try again.");
        await refuseIfBusy();
        const owner = step.turn && (await host.records.get(step.turn.sessionKey));
        const transcriptLength = owner && (await host.transcripts.of(owner)).length;
        return move(host, await saveChange(host, { ...change, moving: { ...moving, transcriptLength } }), session);
      }),
    );
  });
  await showCard(host, session);
  checkInBackground(host, session);
  return name;
}

/** Finishes the step that a restart or a failure has cut short. */
export async function finishStep(host: HostContext, change: Change): Promise<string> {
  const session = await host.records.get(change.sessions[0]?.key ?? "");
  const done = await asOwner(host, change.moving && stepOf(change, change.moving.direction), () =>
    withChange(host, change.worktree, (latest) => move(host, latest ?? change, session)),
  );
  await showCard(host, session);
  return done;
}

/** With no turn running in the session whose conversation the step is part of. */
function asOwner<T>({ workload }: HostContext, step: Step | undefined, task: () => Promise<T>): Promise<T> {
  return step?.turn ? workload.whenIdle(step.turn.sessionKey, task) : task();
}

/** Each part is harmless when repeated. Gives what was done, as a sentence. */
async function move(host: HostContext, change: Change, session: Session): Promise<string> {
  const { moving } = change;
  const step = moving && stepOf(change, moving.direction);
  if (!moving || !step) return "That is done.";
  const isUndo = moving.direction === "undo";
  const [from, to] = isUndo ? [step.after, step.before] : [step.before, step.after];
  await moveFilesSafely(host, session, change.worktree, { before: from, after: to });
  const snapshot = await takeSnapshot(host, session, change);
  const paths = (await countLines(snapshot.git, [from, to, "--"])).map(({ path }) => path);

  const done = `${isUndo ? "undid" : "redid"} ${nameOf(step)}`;
  const listed = [...paths.slice(0, PATHS_TOLD), ...(paths.length > PATHS_TOLD ? ["…"] : [])].join(", ");
  const note = `[${quote(moving.by, 60)} ${done}. These files are again as they were ${isUndo ? "before" : "after"} it: ${listed}]`;
  const hasRewound = await informAgents(host, change, step, isUndo, note);
  const turn = step.turn && { ...step.turn, undoneAt: isUndo && hasRewound ? moving.transcriptLength : undefined };
  const text = `${isUndo ? "↩️" : "↪️"} ${quote(moving.by, 60)} ${done} (${count(paths.length, "file")}).`;
  await host.poster.post(`step/${moving.cause}`, moving.place, { kind: "notice", text });

  await saveChange(host, {
    ...change,
    tree: snapshot.tree,
    submodules: snapshot.submodules,
    size: await sizeOf({ ...snapshot, from: change.from }),
    steps: change.steps.map((each) => (each === step ? { ...step, turn, otherCheck: checkOf(change) } : each)),
    applied: change.applied + (isUndo ? -1 : 1),
    // A check that did not finish is run anew.
    check: ["passed", "failed"].includes(step.otherCheck?.state ?? "") ? step.otherCheck : undefined,
    fixes: undefined,
    moving: undefined,
  });
  return `You ${done}.`;
}

/**
 * The native session whose turn it was goes back or forth with it. Any other reads `note` with its next message.
 * Gives whether a conversation moved.
 */
async function informAgents(
  host: HostContext,
  { sessions }: Change,
  { turn }: Step,
  isUndo: boolean,
  note: string,
): Promise<boolean> {
  const { records } = host;
  const length = isUndo ? turn?.begunAt : turn?.undoneAt;
  let hasRewound = false;
  for (const session of await records.findAll(sessions.map(({ key }) => key))) {
    if (session.key === turn?.sessionKey && !session.acp && length !== undefined) {
      if (await rewindConversation(host, session, length)) {
        hasRewound = true;
        continue;
      }
    }
    await records.update(session.key, ({ notes = [] }) => ({
      notes: notes.at(-1) === note ? notes : [...notes, note],
    }));
  }
  return hasRewound;
}
