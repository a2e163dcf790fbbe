import { posix } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { requireRoomFor } from "../limits/room-for-files.ts";
import { leftoversIn } from "./leftovers.ts";
import { toInput, unstagePointers, withNestedFiles } from "./nested-repositories.ts";
import { copyIndex, withScratchIndex } from "./scratch-index.ts";
import { GITLINK_MODE } from "./submodule-store.ts";
import type { Repository } from "./worktree-git.ts";

const CHANGED = ["diff-files", "-z", "--raw", "--ignore-submodules=dirty"];
const STAGED = ["diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none"];
const NEW = ["ls-files", "-z", "--others", "--exclude-standard"];

/** What a snapshot has as the commit `asIn` has it, whatever the worktree holds. */
export interface LeftOut {
  /** Files and folders, from the worktree's top. */
  paths: string[];
  /** At any depth. */
  folderName: string;
  asIn: string;
}

function pathspecsOf(leftOut: LeftOut | undefined, ...magic: string[]): string[] {
  if (!leftOut) return [];
  const paths = leftOut.paths.map((path) => `:(${["literal", ...magic]})${path}`);
  return ["--", `:(${["glob", ...magic]})**/${leftOut.folderName}/**`, ...paths];
}

const decoded = (path: string): string => Buffer.from(path, "latin1").toString();

function isLeftOut({ paths, folderName }: LeftOut, path: string): boolean {
  const name = `/${decoded(path)}/`;
  return name.includes(`/${folderName}/`) || paths.some((each) => name.startsWith(posix.join("/", each, "/")));
}

/**
 * Stores the worktree's files as a git tree, and gives its id. Its index and its branch are not touched. Ignored files
 * and leftovers stay out. A nested repository gives its files, and a submodule only its commit.
 */
export function snapshotWorktree(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
  leftOut?: LeftOut,
): Promise<string> {
  return withScratchIndex(settings, worktree, repository, async (git, index) => {
    await copyIndex(worktree, repository, git, index);
    // Latin-1 keeps the bytes of a name that is not UTF-8.
    const read = async (args: string[]): Promise<string> => (await git.bytes(args)).toString("latin1");
    const leftovers = await leftoversIn(worktree, repository);
    const listNew = async (): Promise<string[]> =>
      (await read([...NEW, ...pathspecsOf(leftOut, "exclude")]))
        .split("\0")
        .filter((path) => path && !leftovers.has(decoded(path)));
    // Not `git add`, which would run git in a nested repository, under a config that an agent wrote.
    const update = async (paths: string[], ...how: string[]): Promise<void> => {
      if (paths.length > 0) await git.run(["update-index", ...how, "-z", "--stdin"], toInput(paths));
    };
    const [changes, untracked, stagings] = await Promise.all([
      read([...CHANGED, ...pathspecsOf(leftOut, "exclude")]),
      listNew(),
      read([...STAGED, leftOut?.asIn ?? worktree.base, "--"]),
    ]);
    const staged = [...stagings.matchAll(/:(\d+) (\d+) [^\0]+\0([^\0]+)\0/g)].map(([, before, after, path = ""]) => ({
      path,
      isNewPointer: after === GITLINK_MODE && before !== GITLINK_MODE,
    }));
    const pointers = staged.flatMap(({ path, isNewPointer }) => (isNewPointer ? path : []));
    const changed = [...changes.matchAll(/:\d+ \d+ (\w+) \w+ (\w)\0([^\0]+)\0/g)].filter(
      ([, indexed, , path = ""]) => leftovers.get(decoded(path))?.replaces !== indexed,
    );
    const pathsOf = (areDeleted: boolean): string[] =>
      changed.flatMap(([, , status, path = ""]) => ((status === "D") === areDeleted ? path : []));

    await update(pathsOf(true), "--force-remove");
    const unstaged = await unstagePointers(git, pointers);
    const added = await withNestedFiles(git, unstaged.size > 0 ? await listNew() : untracked, listNew);
    const written = [...pathsOf(false).filter((path) => !unstaged.has(path)), ...added];
    await requireRoomFor(worktree.path, written, repository.ownDir);
    await update(written, "--add", "--remove", "--replace");
    // An agent may have staged or committed what is left out.
    if (leftOut && staged.some(({ path }) => isLeftOut(leftOut, path)))
      await git.run(["reset", "--quiet", leftOut.asIn, ...pathspecsOf(leftOut)]);
    return git.run(["write-tree"]);
  });
}
