import { Refusal } from "../../base/errors.ts";
import type { Project } from "../../domain/project.ts";
import { isOpen, type PullRequest } from "../../domain/pull-request.ts";
import type { Task } from "../../domain/task.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { Git } from "../../workspace/git/git.ts";
import { mergeTrees } from "../../workspace/git/merge-trees.ts";
import { isReachable, mergeBaseOf } from "../../workspace/git/worktree-base.ts";
import { moveWorktree } from "../changes/move.ts";
import type { TaskHost } from "../context.ts";
import { idOfTaskIn } from "../records.ts";
import { fetchItsBase, fetchTip, treeOf } from "./branch.ts";
import { projectOfPull, withPull } from "./records.ts";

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

interface Following {
  project: Project;
  pull: PullRequest;
  task: Task;
  git: Git;
  signal: AbortSignal;
}

/** Before a turn, brings into the worktree what people have pushed to the branch, and the base if that was asked for. */
export async function catchUp(host: TaskHost, { id: turnId, session, mails, signal }: Turn): Promise<void> {
  const id = idOfTaskIn(session);
  const wantsBase = mails.some(({ purpose }) => purpose === "resolve-base");
  const resolves = wantsBase || mails.some(({ purpose }) => purpose === "resolve-branch");
  await withPull(host, id, async (known) => {
    if (!isOpen(known)) return;
    try {
      let pull = await noteMove(host, known);
      const project = await projectOfPull(host, pull);
      const git = await Git.open(host.settings, pull.worktree.repository);
      for (const find of wantsBase ? [onBranch, onBase] : [onBranch]) {
        const task = await host.tasks.get(id);
        const incoming = await find(host, { project, pull, task, git, signal });
        const cause = `${turnId}/${incoming?.commit}`;
        if (!incoming || signal.aborted || task.movedFor === cause) continue;
        const { tree: after, conflict } = await mergeTrees(git, incoming.since, task.tree, incoming.commit);
        if (conflict && !resolves) return;
        // The worktree may already stand on a newer base than the branch does.
        const base = (await isReachable(git, incoming.from, [task.from])) ? task.from : incoming.from;
        pull = { ...pull, incoming: { cause, shared: incoming.shared } };
        await host.store.pullRequests.save(pull);
        await moveWorktree(host, session, { cause, before: task.tree, after, base });
        pull = await noteMove(host, pull);
        if (conflict) return;
      }
    } catch (error) {
      if (!(error instanceof Refusal) || resolves) throw error;
      // The turn can do without: the next push keeps those commits all the same.
      host.log.warn({ err: error, session: session.key }, "A pull request's branch could not be taken in.");
    }
  });
}

/** A crash may have come between the move and this. */
async function noteMove({ tasks, store }: TaskHost, { incoming, ...pull }: PullRequest): Promise<PullRequest> {
  if (!incoming) return pull;
  const hasMoved = (await tasks.get(pull.id)).movedFor === incoming.cause;
  const noted = hasMoved ? { ...pull, shared: incoming.shared } : pull;
  await store.pullRequests.save(noted);
  return noted;
}

async function onBranch(host: TaskHost, { project, pull, git, signal }: Following): Promise<Incoming | undefined> {
  const commit = await fetchTip(host, project, pull, signal);
  const tree = commit && (await treeOf(git, commit));
  if (!commit || !tree || tree === pull.shared.tree) return undefined;
  const base = await fetchItsBase(host, project, pull.base, signal);
  // People may have merged the base into the branch, or rebased it.
  const from = (await mergeBaseOf(git, commit, [base.commit])) ?? pull.shared.from;
  return { since: pull.shared.tree, commit, from, shared: { from, tree } };
}

async function onBase(host: TaskHost, { project, pull, task, signal }: Following): Promise<Incoming> {
  const { commit } = await fetchItsBase(host, project, pull.base, signal);
  return { since: task.from, commit, from: commit, shared: pull.shared };
}
