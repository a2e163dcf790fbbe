import { Refusal } from "../base/errors.ts";
import { recordChange } from "../changes/recording.ts";
import { sessionsAtWork, withChange } from "../changes/records.ts";
import { moveBase } from "../changes/refresh.ts";
import type { Project } from "../domain/project.ts";
import { isOpen, type PullRequest } from "../domain/pull-request.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { standOn } from "../shipping/new-base.ts";
import { Git } from "../workspace/git/git.ts";
import { mergeTrees } from "../workspace/git/merge-trees.ts";
import { isReachable, mergeBaseOf } from "../workspace/git/worktree-base.ts";
import { fetchItsBase, fetchTip, treeOf } from "./branch.ts";
import { projectOfPull, withPull } from "./records.ts";

/** These start the id of a mail whose turn is to resolve conflicts: with the branch, or with the base as well. */
export const CONFLICT_MAIL = "conflict/";
export const BASE_CONFLICT_MAIL = `${CONFLICT_MAIL}base/`;

export const resolveConflicts = (what: string): string =>
  [
    `Resolve the conflicts with ${what}`,
    "[Bobbin has brought them into this worktree. Search for `<<<<<<<`, edit those files so that both sides' intent is kept, and remove the markers. No git command is needed.]",
  ].join("\n");

/** Commits to take into the worktree. */
interface Incoming {
  /** The tree that they and the worktree have both started from. */
  since: string;
  commit: string;
  /** What the change is measured from afterwards. */
  from: string;
  shared: PullRequest["shared"];
}

/** Before a turn, brings into the worktree what people have pushed to the branch, and the base if that was asked for. */
export async function catchUp(host: HostContext, turn: Turn, id: string): Promise<void> {
  const { session, mails, entries, signal } = turn;
  // After a restart, the agent may be halfway through its edits.
  const hasBegun = entries.some(({ kind }) => kind !== "prompt" && kind !== "resumed");
  const asksFor = (prefix: string): boolean => mails.some((mail) => mail.id.startsWith(prefix));
  await withPull(host, id, async (known) => {
    if (!isOpen(known) || hasBegun) return;
    if ((await sessionsAtWork(host, known.worktree)).some(({ key }) => key !== session.key)) return;
    let pull: PullRequest = known;
    try {
      pull = await finishMove(host, session, pull);
      const project = await projectOfPull(host, pull);
      for (const find of asksFor(BASE_CONFLICT_MAIL) ? [onBranch, onBase] : [onBranch]) {
        const incoming = await find(host, project, pull, signal);
        if (!incoming || signal.aborted) continue;
        const { hasConflict, ...move } = await planMove(host, session, pull, incoming);
        if (hasConflict && !asksFor(CONFLICT_MAIL)) return;
        await host.store.pullRequests.save({ ...pull, move });
        pull = await finishMove(host, session, { ...pull, move });
        if (hasConflict) return;
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await host.store.pullRequests.save({ ...pull, move: undefined });
      if (asksFor(CONFLICT_MAIL)) throw error;
      // The turn can do without: the next push keeps those commits all the same.
      host.log.warn({ err: error, session: session.key }, "A pull request's branch could not be taken in.");
    }
  });
}

async function onBranch(
  host: HostContext,
  project: Project,
  pull: PullRequest,
  signal: AbortSignal,
): Promise<Incoming | undefined> {
  const git = await Git.open(host.settings, pull.worktree.repository);
  const commit = await fetchTip(host, project, pull, signal);
  const tree = commit && (await treeOf(git, commit));
  if (!commit || !tree || tree === pull.shared.tree) return undefined;
  const base = await fetchItsBase(host, project, pull.base, signal);
  // People may have merged the base into the branch, or rebased it.
  const from = (await mergeBaseOf(git, commit, [base.commit])) ?? pull.shared.from;
  return { since: pull.shared.tree, commit, from, shared: { from, tree } };
}

async function onBase(host: HostContext, project: Project, pull: PullRequest, signal: AbortSignal): Promise<Incoming> {
  const { commit } = await fetchItsBase(host, project, pull.base, signal);
  const since = (await host.store.changes.find(pull.id))?.from ?? pull.shared.from;
  return { since, commit, from: commit, shared: pull.shared };
}

async function planMove(
  host: HostContext,
  session: Session,
  pull: PullRequest,
  { since, commit, from, shared }: Incoming,
): Promise<NonNullable<PullRequest["move"]> & { hasConflict: boolean }> {
  const git = await Git.open(host.settings, pull.worktree.repository);
  const change = await recordChange(host, session);
  if (!change) throw new Refusal("The record of this change is gone. Start a new task.");
  const { tree: after, conflict } = await mergeTrees(git, since, change.tree, commit);
  // The worktree may already stand on a newer base than the branch does.
  const newer = (await isReachable(git, from, [change.from])) ? change.from : from;
  return { before: change.tree, after, from: newer, shared, hasConflict: Boolean(conflict) };
}

/** Harmless when repeated. */
async function finishMove(host: HostContext, session: Session, pull: PullRequest): Promise<PullRequest> {
  if (!pull.move) return pull;
  const { before, after, from, shared } = pull.move;
  await withChange(host, pull.worktree, () => standOn(host, session, pull.worktree, from, { before, after }));
  await moveBase(host, session, from);
  const moved = { ...pull, shared, move: undefined };
  await host.store.pullRequests.save(moved);
  return moved;
}
