import { Refusal } from "../../base/errors.ts";
import type { Follows } from "../../domain/chain.ts";
import { baseNameOf } from "../../domain/session.ts";
import type { Task, UpdateOperation } from "../../domain/task.ts";
import { Git } from "../../workspace/git/git.ts";
import { commitTree } from "../../workspace/git/merge-trees.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { fetchBase } from "../projects/repository.ts";
import { lookAtEarlier } from "./earlier.ts";

/** A commit for a task to stand on: one of the base, or with `follows` another task's change. */
export interface Footing {
  commit: string;
  /** What people and the agent know it by. */
  branch: string;
  follows?: Follows;
}

export async function latestBase(host: TaskHost, task: Task, signal: AbortSignal): Promise<Footing> {
  const project = await findProject(host, task.project);
  if (!project) throw new Refusal("This task cannot move: its project has been removed.");
  const { branch, commit } = await fetchBase(host, project, signal);
  return { branch, commit };
}

/** The earlier task's files as they are now. The commit's message holds none of that task's words. */
export async function footingOn({ settings }: TaskHost, earlier: Task): Promise<Footing> {
  const { id, from, tree, merges = 0, worktree, follows: below } = earlier;
  const commit = await commitTree(await Git.open(settings, worktree.repository), tree, from, "An earlier task\n");
  const follows: Follows = { task: id, merges, state: "pending", standsOn: { commit, tree, below } };
  return { commit, branch: worktree.branch, follows };
}

/** Where an update takes the task. */
export async function footingFor(
  host: TaskHost,
  task: Task,
  { earlierChange }: UpdateOperation,
  signal: AbortSignal,
): Promise<Footing> {
  const { follows } = task;
  const seen = follows && (await lookAtEarlier(host, task, follows));
  if (!earlierChange) {
    if (!seen || seen.state === "merged") return latestBase(host, task, signal);
    if (seen.state === "ready" && seen.earlier) return footingOn(host, seen.earlier);
    throw new Refusal("The task that this one stands on has no newer checked change. Look at the card.");
  }
  const allowed = earlierChange === "keep" ? ["gone"] : ["gone", "stuck", "private"];
  if (!follows || !seen || !allowed.includes(seen.state))
    throw new Refusal("This button has lapsed. Look at the card.");
  const { standsOn } = follows;
  if (!standsOn || (earlierChange === "drop" && !standsOn.below)) return latestBase(host, task, signal);
  const git = await Git.open(host.settings, task.worktree.repository);
  const commit = await git.run(["rev-parse", `${standsOn.commit}^`]);
  return { commit, branch: baseNameOf(task.worktree), follows: standsOn.below };
}
