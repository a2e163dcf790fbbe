import { isDeepStrictEqual } from "node:util";
import { DAY, MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import type { Dispatch, OpenedPullRequest, PullRequest } from "../../domain/pull-request.ts";
import { exists } from "../../workspace/files/files.ts";
import type { TaskHost } from "../context.ts";
import { ForgeError } from "../forges/errors.ts";
import { pushIfAllowed } from "./auto-push.ts";
import { sendDue, withHeld } from "./dispatch.ts";
import { endTask, forget } from "./ending.ts";
import { newsIn } from "./events.ts";
import { addLateProof } from "./late-proof.ts";
import { type Reading, readForge } from "./reading.ts";
import { linkOf, projectOfPull, withPull } from "./records.ts";

/** A shorter outage is not worth a line. */
const OUTAGE_TOLD_AFTER = 5 * MINUTE;
/** How long a closed one is watched, in case it is opened again. */
const CLOSED_FOLLOWED_FOR = 7 * DAY;

/** Reads a pull request once, and does all that follows from it. */
export async function poll(host: TaskHost, id: string): Promise<void> {
  const { pullRequests } = host.store;
  // Under the lock, no push and no merge is half done.
  const pull = await withPull(host, id, async (known) => known && sendDue(host, known));
  if (!pull) return;
  if (pull.opened?.status.state !== "merged") {
    if (await isOver(host, pull)) return forget(host, pull, "its worktree is gone");
    if (pull.opened) await takeIn(host, { ...pull, opened: pull.opened });
  }
  if (pull.unprovenTree) await addLateProof(host, id);
  const latest = await pullRequests.find(id);
  if (latest?.opened?.status.state === "merged") await endTask(host, { ...latest, opened: latest.opened });
  else if (latest) await pushIfAllowed(host, latest);
}

async function isOver({ clock }: TaskHost, { opened, activeAt, worktree }: PullRequest): Promise<boolean> {
  const isStale = opened?.status.state !== "open" && clock.now() - activeAt > CLOSED_FOLLOWED_FOR;
  return isStale || !(await exists(worktree.path));
}

/** The forge is read without the lock, so that a slow one holds up no turn. */
async function takeIn(host: TaskHost, before: OpenedPullRequest): Promise<void> {
  let changesTo: (pull: OpenedPullRequest) => Partial<PullRequest> | undefined;
  try {
    const project = await projectOfPull(host, before);
    const reading = await readForge(host, project, before);
    // A crash has come between the tap and the merge.
    const { state, head } = reading.status;
    const lapsed =
      before.mergedBy && state === "open" && before.queuedHead !== head ? { mergedBy: undefined } : undefined;
    changesTo = (pull) => {
      const changes = afterReading(host, pull, reading, project.fixAttempts);
      return lapsed ? { ...changes, ...lapsed } : changes;
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    host.log.debug({ err: error, session: before.sessionKey }, "A pull request could not be read.");
    changesTo = (pull) => afterFailure(host, pull, error);
  }
  await withPull(host, before.id, async (pull) => {
    // After a push meanwhile, the reading is out of date.
    if (pull?.branch !== before.branch || pull.opened?.status.head !== before.opened.status.head) return;
    const changes = changesTo({ ...pull, opened: pull.opened });
    if (!changes) return;
    const next = { ...pull, ...changes };
    await host.store.pullRequests.save(next);
    await sendDue(host, next);
    host.reconcilers.task.soon(pull.id);
  });
}

function afterReading(
  { clock, settings }: TaskHost,
  pull: OpenedPullRequest,
  reading: Reading,
  fixAttempts: number,
): Partial<PullRequest> | undefined {
  const { status, failures, remarks } = reading;
  const isSame = isDeepStrictEqual(JSON.parse(JSON.stringify(status)), pull.opened.status);
  if (isSame && failures.length + remarks.length === 0 && !pull.outage && !pull.isBehind) return undefined;
  const { dispatches, wakes } = newsIn(pull, reading, fixAttempts);
  const due = settings.secrets.hideIn(dispatches);
  return {
    ...{
      opened: { ...pull.opened, status },
      activeAt: clock.now(),
      outage: undefined,
      isBehind: undefined,
      wakes,
      due,
    },
    handled: [...pull.handled, ...[...failures, ...remarks].map(({ id }) => id)],
    held: withHeld(pull, due),
  };
}

/** The thread is told once, and once more if an outage turns into something that a person must mend. */
function afterFailure({ clock }: TaskHost, pull: OpenedPullRequest, error: Refusal): Partial<PullRequest> | undefined {
  const { since = clock.now(), told } = pull.outage ?? {};
  // A failed fetch does not tell an outage from a lasting problem.
  const kind = error instanceof ForgeError && !error.mayPass ? "lasting" : "passing";
  const isNews = kind === "lasting" ? told !== kind : !told && clock.now() - since >= OUTAGE_TOLD_AFTER;
  if (!isNews) return pull.outage ? undefined : { outage: { since } };
  const text = `⚠️ Bobbin cannot follow ${linkOf(pull)} for now. ${error.message} The work is kept.`;
  const notice: Dispatch = { kind: "notice", id: idFrom(pull.branch, since, kind), text };
  return { outage: { since, told: kind }, due: [notice] };
}
