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
  /** A worktree's branch. A checkout's is the one that a person last checked out. */
  branch?: string;
}

export interface Layout extends GitFolder {
  /** What a confined process finds in the place of `ownDir`. */
  copy: string;
  /** Where it finds `commonDir`, read-only. */
  view: string;
  /** Holds Bobbin's own hook, read-only. */
  hooks: string;
  /** The branches that it cannot move. */
  othersFile: string;
  stateFile: string;
  /** Which of the real hooks have been copied. */
  hookVersionsFile: string;
}

export const privateFoldersOf = ({ dataDir }: Settings): Promise<string> => resolveLinks(join(dataDir, "sandbox/git"));

export async function privateLayoutOf(settings: Settings, { ownDir, commonDir, branch }: GitFolder): Promise<Layout> {
  return layoutOf(join(await privateFoldersOf(settings), idFrom(ownDir).slice(0, 16)), { ownDir, commonDir, branch });
}

export function layoutOf(folder: string, real: GitFolder): Layout {
  return {
    ...real,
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
