import { join } from "node:path";
import { idFrom } from "../../../base/ids.ts";
import type { Settings } from "../../../config/settings.ts";
import { removeTree, replaceFile } from "../../files/files.ts";
import { resolveLinks } from "../../files/paths.ts";
import { textOf } from "./untrusted-files.ts";

/** A checkout's or a worktree's git folder. For a checkout, both are its `.git`. */
export interface GitFolder {
  ownDir: string;
  commonDir: string;
  /** The checkout, or the one that the worktree was made from. */
  checkout: string;
  /** A worktree's branch. A checkout's is the one that a person last checked out. */
  branch?: string;
}

export interface Layout extends GitFolder {
  /** What a confined process finds in the place of `ownDir`. */
  copy: string;
  /** What it is shown of `commonDir`, read-only: some settings, and the objects that are for this folder alone. */
  view: string;
  /** The objects that are for all of the repository's folders, read-only. */
  shared: string;
  /** Tells which branches were made in private. */
  marks: string;
  /** Holds Bobbin's own hook, read-only. */
  hooks: string;
  /** The branches that it cannot move. */
  othersFile: string;
  stateFile: string;
  /** Which of the real hooks have been copied. */
  hookVersionsFile: string;
}

export const privateFoldersOf = ({ dataDir }: Settings): Promise<string> => resolveLinks(join(dataDir, "sandbox/git"));

export async function privateLayoutOf(settings: Settings, real: GitFolder): Promise<Layout> {
  const { ownDir, commonDir, checkout, branch } = real;
  return layoutOf(join(await privateFoldersOf(settings), idFrom(ownDir).slice(0, 16)), {
    ownDir,
    commonDir,
    checkout,
    branch,
  });
}

/** In `shared`: the path of the git folder whose objects it holds. */
export const SOURCE_FILE = "source";

export function layoutOf(folder: string, real: GitFolder): Layout {
  const repository = idFrom(real.commonDir).slice(0, 16);
  return {
    ...real,
    shared: join(folder, "../../git-objects", repository),
    marks: join(folder, "../../git-marks", repository),
    copy: join(folder, "copy"),
    view: join(folder, "repository"),
    hooks: join(folder, "hooks"),
    othersFile: join(folder, "hooks/other-branches"),
    stateFile: join(folder, "state.json"),
    hookVersionsFile: join(folder, "hook-versions"),
  };
}

export async function keepText(file: string, text: string, mode?: number): Promise<void> {
  const present = await textOf(file);
  if (present === text) return;
  if (present === undefined) await removeTree(file);
  await replaceFile(file, text, mode);
}
