import { basename, join } from "node:path";
import { oneLine } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { type Snapshot, type StepTurn, undoneTreesOf, withSnapshot } from "../../domain/change.ts";
import { isLockFile } from "../../domain/path-kinds.ts";
import type { Person } from "../../domain/place.ts";
import type { Project } from "../../domain/project.ts";
import { nameOf, type Session, type Worktree } from "../../domain/session.ts";
import type { Task } from "../../domain/task.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { exists } from "../../workspace/files/files.ts";
import { SCRATCH } from "../../workspace/files/scratch.ts";
import { changedFiles, type FileChange } from "../../workspace/git/changed-files.ts";
import { Git } from "../../workspace/git/git.ts";
import { unresolvedSince } from "../../workspace/git/merge-trees.ts";
import { Submodules } from "../../workspace/git/submodules.ts";
import { baseCommitsOf, mergeBaseOf } from "../../workspace/git/worktree-base.ts";
import { type Repository, repositoryOf } from "../../workspace/git/worktree-git.ts";
import { snapshotWorktree } from "../../workspace/git/worktree-snapshot.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { idOfTaskIn } from "../records.ts";
import { keepUndoneTrees } from "../worktrees/kept-work.ts";
import { notableIn } from "./notable.ts";

const FILES_NAMED = 3;
const MOST_NOTED = 1000;

export const snapshotsRefOf = ({ id }: Pick<Task, "id">): string => `refs/bobbin-snapshots/${id}`;

/** Stores how the worktree stands, as the work of `turn` if one is given. */
export function recordSnapshot(host: TaskHost, session: Session, turn?: Turn): Promise<Task> {
  const id = idOfTaskIn(session);
  return host.locks.files.run(id, async () => {
    const task = await host.tasks.get(id);
    if (!(await exists(task.worktree.path))) return task;
    const snapshot = await takeSnapshot(host, task);
    const stepTurn = turn && stepTurnOf(turn);
    if (snapshot.tree !== task.tree || snapshot.from !== task.from) {
      const git = await Git.open(host.settings, task.worktree.repository);
      await keepUndoneTrees(host, session, git, undoneTreesOf(task));
      await keepTrees(git, { ...task, ...withSnapshot(task, snapshot, stepTurn) });
    }
    return host.tasks.report(id, { type: "snapshot", snapshot, turn: stepTurn, askedBy: turn && askerOf(turn) });
  });
}

/** The worktree as it stands, without the files from `copy` and Bobbin's own folders. */
export async function takeSnapshot(host: TaskHost, task: Task): Promise<Snapshot> {
  return snapshotOf(host.settings, task, await findProject(host, task.project));
}

export async function snapshotOf(
  settings: Settings,
  last: Snapshot & Pick<Task, "worktree" | "project" | "move" | "movedFor">,
  project?: Pick<Project, "copy" | "tests">,
): Promise<Snapshot> {
  const { worktree } = last;
  const repository = await repositoryOf(settings, worktree);
  // Outside a project people bring in the base themselves. In one, only Bobbin moves it.
  const from = last.project ? last.from : await forkPointOf(worktree, repository, last.from);
  const tree = await snapshotWorktree(settings, worktree, repository, {
    paths: project?.copy ?? [],
    folderName: SCRATCH,
    asIn: from,
  });
  const [size, submodules, marked] = await Promise.all([
    from === last.from && tree === last.tree ? last.size : sizeOf(repository.git, from, tree, project),
    submoduleNotesOf(worktree, repository, tree),
    // Only a move brings markers in.
    last.move || last.movedFor ? unresolvedSince(repository.git, from, tree) : [],
  ]);
  return { from, tree, size, submodules, conflicts: marked.length > 0 ? marked.slice(0, MOST_NOTED) : undefined };
}

async function forkPointOf(worktree: Worktree, { git, ownDir }: Repository, last: string): Promise<string> {
  const head = (await git.commitOf(`worktrees/${basename(ownDir)}/HEAD`)) ?? last;
  return (head !== last && (await mergeBaseOf(git, head, [last, ...(await baseCommitsOf(git, worktree))]))) || last;
}

async function submoduleNotesOf(
  worktree: Worktree,
  repository: Repository,
  tree: string,
): Promise<Snapshot["submodules"]> {
  if (!(await exists(join(worktree.path, ".gitmodules")))) return undefined;
  const { edited, empty } = await new Submodules(worktree, repository).inspect(tree);
  return edited.length + empty.length > 0 ? { edited: edited.slice(0, MOST_NOTED), empty } : undefined;
}

export async function sizeOf(
  git: Git,
  from: string,
  tree: string,
  project: Pick<Project, "tests"> = {},
): Promise<Snapshot["size"]> {
  const files = await changedFiles(git, from, tree);
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  const weightOf = ({ path, added, removed }: FileChange): number => (isLockFile(path) ? 0 : added + removed);
  const largest = files
    .toSorted((a, b) => weightOf(b) - weightOf(a))
    .slice(0, FILES_NAMED)
    .map(({ path, added, removed }) => ({ path, added, removed }));
  const notable = await notableIn(git, files, project);
  return { files: files.length, added: total("added"), removed: total("removed"), largest, notable };
}

/** Git would collect trees that no ref leads to. */
export async function keepTrees(git: Git, task: Pick<Task, "id" | "tree" | "steps">): Promise<void> {
  const trees = new Set([task.tree, ...task.steps.flatMap(({ before, after }) => [before, after])]);
  const listing = [...trees].map((each) => `040000 tree ${each}\t${each}\n`).join("");
  await git.run(["update-ref", snapshotsRefOf(task), await git.run(["mktree"], listing)]);
}

export function stepTurnOf({ id, session, mails, begunAt }: Turn): StepTurn {
  const [first] = mails;
  // A line in brackets is Bobbin's own, such as the heading of a quotation.
  const asked = first?.text.split("\n").find((line) => !/^(\[.*\]|>.*|\s*)$/.test(line));
  const title = oneLine(first?.run?.title ?? asked ?? nameOf(session), 80);
  const [payer, ...others] = new Set(mails.map((mail) => mail.payer));
  return { id, sessionKey: session.key, title, askedBy: others.length === 0 ? payer : undefined, begunAt };
}

function askerOf({ mails }: Turn): Person | undefined {
  const [asker] = mails.flatMap(
    ({ author, run }) => author ?? (run?.requester.kind === "person" ? run.requester.person : []),
  );
  return asker && { id: asker.id, name: asker.name };
}
