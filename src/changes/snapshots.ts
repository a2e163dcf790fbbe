import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { oneLine } from "../base/text.ts";
import type { Settings } from "../config/settings.ts";
import { type Change, checkOf, type Step } from "../domain/change.ts";
import type { Session, Worktree } from "../domain/session.ts";
import { nameOf } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { exists } from "../workspace/files/files.ts";
import { SCRATCH } from "../workspace/files/scratch.ts";
import type { Git } from "../workspace/git/git.ts";
import { Submodules } from "../workspace/git/submodules.ts";
import { baseCommitsOf, mergeBaseOf } from "../workspace/git/worktree-base.ts";
import { countLines } from "../workspace/git/worktree-diff.ts";
import { type Repository, repositoryOf } from "../workspace/git/worktree-git.ts";
import { snapshotWorktree } from "../workspace/git/worktree-snapshot.ts";
import { projectOf } from "./project.ts";
import { changeIdOf, worktreeOf } from "./records.ts";

const MOST_STEPS = 100;
const FILES_NAMED = 3;
const MOST_NOTED = 1000;

export const snapshotsRefOf = ({ id }: Change): string => `refs/bobbin-snapshots/${id}`;

export interface Snapshot extends Pick<Change, "from" | "tree" | "submodules"> {
  /** Runs in the checkout. */
  git: Git;
  head: string;
}

/** The worktree as it stands, without the files from `copy` and Bobbin's own folders. */
export async function takeSnapshot(host: HostContext, session: Session, known?: Change): Promise<Snapshot> {
  const copied = (await projectOf(host, session))?.copy ?? [];
  return snapshotOf(host.settings, worktreeOf(session), { copied, followsRebase: !session.project }, known);
}

interface SnapshotOptions {
  copied: string[];
  /** Outside a project people bring in the base themselves. In one, only Bobbin moves it. */
  followsRebase: boolean;
}

export async function snapshotOf(
  settings: Settings,
  worktree: Worktree,
  { copied, followsRebase }: SnapshotOptions,
  known?: Change,
): Promise<Snapshot> {
  const repository = await repositoryOf(settings, worktree);
  const { git } = repository;
  const lastFrom = known?.from ?? worktree.base;
  const head = (await git.commitOf(`worktrees/${basename(repository.ownDir)}/HEAD`)) ?? lastFrom;
  const fork =
    head === lastFrom || !followsRebase
      ? lastFrom
      : await mergeBaseOf(git, head, [lastFrom, ...(await baseCommitsOf(git, worktree))]);
  const from = fork ?? lastFrom;
  const leftOut = { paths: copied, folderName: SCRATCH, asIn: from };
  const tree = await snapshotWorktree(settings, worktree, repository, leftOut);
  return { git, head, from, tree, submodules: await submoduleNotesOf(worktree, repository, tree) };
}

async function submoduleNotesOf(
  worktree: Worktree,
  repository: Repository,
  tree: string,
): Promise<Change["submodules"]> {
  if (!(await exists(join(worktree.path, ".gitmodules")))) return undefined;
  const { edited, empty } = await new Submodules(worktree, repository).inspect(tree);
  return edited.length + empty.length > 0 ? { edited: edited.slice(0, MOST_NOTED), empty } : undefined;
}

export async function sizeOf({ git, from, tree }: Snapshot): Promise<Change["size"]> {
  const files = await countLines(git, [from, tree, "--"]);
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  const largest = files.toSorted((a, b) => b.added + b.removed - a.added - a.removed).slice(0, FILES_NAMED);
  return { files: files.length, added: total("added"), removed: total("removed"), largest };
}

/** A change with nothing in it yet. */
export async function emptyChange(git: Git, worktree: Worktree, from: string): Promise<Change> {
  const tree = await git.run(["rev-parse", `${from}^{tree}`]);
  const size = { files: 0, added: 0, removed: 0, largest: [] };
  return { id: changeIdOf(worktree), worktree, from, tree, size, steps: [], applied: 0, sessions: [] };
}

/** The change brought up to the snapshot. What is new in it is a step: `turn`'s, or nobody's. */
export async function withSnapshot(change: Change, snapshot: Snapshot, turn?: Turn): Promise<Change> {
  const { git, from, tree, submodules } = snapshot;
  if (from === change.from && tree === change.tree)
    return isDeepStrictEqual(submodules, change.submodules) ? change : { ...change, submodules };
  // Going back past a newer base would take back other people's commits.
  const steps = from === change.from ? stepsUpTo(change, tree, turn) : [];
  const trees = [tree, ...steps.flatMap(({ before, after }) => [before, after])];
  const [size] = await Promise.all([sizeOf(snapshot), keepTrees(git, change, trees)]);
  return { ...change, from, tree, size, submodules, steps, applied: steps.length };
}

/** What Redo would have brought back, oldest first. */
export const undoneTreesOf = ({ steps, applied }: Change): string[] => steps.slice(applied).map(({ after }) => after);

/** Git would collect trees that no ref leads to. */
export async function keepTrees(git: Git, change: Change, trees: string[]): Promise<void> {
  const listing = [...new Set(trees)].map((each) => `040000 tree ${each}\t${each}\n`).join("");
  await git.run(["update-ref", snapshotsRefOf(change), await git.run(["mktree"], listing)]);
}

function stepsUpTo(change: Change, after: string, turn: Turn | undefined): Step[] {
  const steps = change.steps.slice(0, change.applied);
  const last = steps.at(-1);
  // A turn is looked at again after its check, and after a restart.
  if (last && last.turn?.id === turn?.id) return steps.with(-1, { ...last, after });
  const step: Step = {
    before: change.tree,
    after,
    otherCheck: checkOf(change),
    turn: turn && {
      id: turn.id,
      sessionKey: turn.session.key,
      title: titleOf(turn),
      askedBy: soleAskerOf(turn),
      begunAt: turn.begunAt,
    },
  };
  return [...steps, step].slice(-MOST_STEPS);
}

function soleAskerOf({ mails }: Turn): string | undefined {
  const [payer, ...others] = new Set(mails.map(({ payer }) => payer));
  return others.length === 0 ? payer : undefined;
}

/** A line in brackets is Bobbin's own, such as the heading of a quotation. */
function titleOf({ mails: [first], session }: Turn): string {
  const asked = first?.text.split("\n").find((line) => !/^(\[.*\]|>.*|\s*)$/.test(line));
  return oneLine(first?.run?.title ?? asked ?? nameOf(session), 80);
}
