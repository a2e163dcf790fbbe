import { readlinkSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { join, relative } from "node:path";
import { removeTree, replaceFile, withParentOpen } from "../../files/files.ts";
import { ensureFolder, entriesOf, statsOf, textOf } from "./untrusted-files.ts";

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
  hooks: string;
  /** The branches that it cannot move. */
  othersFile: string;
  stateFile: string;
}

/** Only tells git early. What keeps a branch in place is that no change to it leaves the copy. */
const REFUSING_HOOK = `#!/bin/sh
[ "$1" = prepared ] || exit 0
others="$(dirname "$0")/other-branches"
while read -r old new ref; do
  if cut -d ' ' -f 2 "$others" | grep -qxF "$ref" && ! grep -qxF "$new $ref" "$others"; then
    echo "The sandbox lets this session change only its own branch, not $ref." >&2
    exit 1
  fi
done
`;

export function layoutOf(folder: string, real: GitFolder): Layout {
  return {
    ...real,
    copy: join(folder, "copy"),
    view: join(folder, "repository"),
    hooks: join(folder, "hooks"),
    othersFile: join(folder, "hooks/other-branches"),
    stateFile: join(folder, "state.json"),
  };
}

/** Makes the copy a git folder that borrows objects and settings from the real one, or repairs it. */
export async function furnish({ copy, view, hooks, ownDir, commonDir }: Layout): Promise<void> {
  for (const folder of [copy, view, hooks]) if (!statsOf(folder)) await mkdir(folder, { recursive: true, mode: 0o700 });
  await Promise.all(
    ["objects/info", "refs/heads", "info", "modules"].map((name) => ensureFolder(copy, join(copy, name))),
  );
  const realHooks = (await entriesOf(join(commonDir, "hooks")))
    .map(({ name }) => name)
    .filter((name) => !/\.sample$|^(reference-transaction|other-branches)$/.test(name));
  await Promise.all([
    keepText(join(copy, "objects/info/alternates"), `${view}/objects\n`),
    // With this file, git ignores a `core.bare` that is meant for the repository.
    keepText(join(copy, "commondir"), ".\n"),
    keepText(join(hooks, "reference-transaction"), REFUSING_HOOK, 0o700),
    keepLink(join(copy, "hooks"), hooks),
    ...["config.worktree", "info/sparse-checkout"].map((name) =>
      keepLink(join(copy, name), join(view, relative(commonDir, ownDir), name)),
    ),
    ...["config", "info/exclude", "info/attributes", "shallow"].map((name) =>
      keepLink(join(copy, name), join(view, name)),
    ),
    ...realHooks.map((name) => keepLink(join(hooks, name), join(view, "hooks", name))),
  ]);
}

export async function keepText(file: string, text: string, mode?: number): Promise<void> {
  const present = await textOf(file);
  if (present === text) return;
  if (present === undefined) await removeTree(file);
  await replaceFile(file, text, mode);
}

async function keepLink(path: string, target: string): Promise<void> {
  if (statsOf(path)?.isSymbolicLink() && readlinkSync(path) === target) return;
  await removeTree(path);
  await withParentOpen(path, (at) => symlink(target, at));
}
