import { readlinkSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { idFrom } from "../../../base/ids.ts";
import { removeTree, replaceFile, withParentOpen } from "../../files/files.ts";
import { withoutLogins } from "../logins.ts";
import { keepText, type Layout, SOURCE_FILE } from "./layout.ts";
import { contentOf, ensureFolder, entriesOf, statsOf, textOf, versionOf } from "./untrusted-files.ts";

// A session may change its config and its hooks, as husky and lefthook do. Neither ever leaves the private folder.

/** Only tells git early. What keeps a branch in place is that no change to it leaves the copy. */
const REFUSING_HOOK = `#!/bin/sh
[ "$1" = prepared ] || exit 0
others="$(dirname "$(readlink "$0")")/other-branches"
while read -r old new ref; do
  if cut -d ' ' -f 2 "$others" | grep -qxF "$ref" && ! grep -qxF "$new $ref" "$others"; then
    echo "The sandbox lets this session change only its own branch, not $ref." >&2
    exit 1
  fi
done
`;

/** The keys are out of the sandbox's reach. Bobbin signs what it ships. */
const UNSIGNED = "[commit]\n\tgpgSign = false\n[tag]\n\tgpgSign = false\n";
/** The user's own git config is out of its reach too. */
const LFS = `[filter "lfs"]
\tclean = git-lfs clean -- %f
\tsmudge = git-lfs smudge -- %f
\tprocess = git-lfs filter-process
\trequired = true
`;
/** The copy keeps its refs in files, whatever the real folder does. */
const REF_STORAGE = /^[ \t]*refstorage[ \t]*=.*\n?/gim;
const DIVIDER = /^# The session's own settings follow\. Those above are version (\S+)\n/m;
/** They are mounted in the view. The rest of the real folder is not, as it names and holds every task's work. */
export const MOUNTED_FOLDERS = ["hooks", "git-crypt"];
const OWN_HOOKS = ["reference-transaction", "other-branches"];

/** Makes the copy a git folder that borrows objects and settings from the real one, or repairs it. */
export async function prepareGitFolder(layout: Layout, hasLfs: boolean): Promise<void> {
  const { copy, view, shared, hooks, ownDir, commonDir } = layout;
  const inView = ["objects/info", "objects/pack", "info"].map((name) => join(view, name));
  const mounted = MOUNTED_FOLDERS.filter((name) => statsOf(join(commonDir, name))).map((name) => join(view, name));
  for (const folder of [copy, hooks, join(shared, "objects/pack"), ...inView, ...mounted])
    if (!statsOf(folder)) await mkdir(folder, { recursive: true, mode: 0o700 });
  await Promise.all(
    ["objects/info", "refs/heads", "info", "modules", "hooks"].map((name) => ensureFolder(copy, join(copy, name))),
  );
  await Promise.all([
    keepText(join(copy, "objects/info/alternates"), `${view}/objects\n${shared}/objects\n`),
    // With this file, git ignores a `core.bare` that is meant for the repository.
    keepText(join(copy, "commondir"), ".\n"),
    keepText(join(hooks, "reference-transaction"), REFUSING_HOOK, 0o700),
    keepLink(join(copy, "hooks/reference-transaction"), join(hooks, "reference-transaction")),
    keepText(join(shared, SOURCE_FILE), commonDir),
    keepHooks(layout),
    keepConfig(layout, hasLfs),
    ...["config.worktree", "info/sparse-checkout"].map((name) => keepShown(layout, ownDir, name)),
    ...["info/exclude", "info/attributes", "shallow"].map((name) => keepShown(layout, commonDir, name)),
    keepLink(join(copy, "git-crypt"), join(view, "git-crypt")),
  ]);
}

/** A file of the real folder that the session reads, and cannot change. */
async function keepShown({ copy, view }: Layout, folder: string, name: string): Promise<void> {
  const [text, shown] = [await textOf(join(folder, name)), join(view, name)];
  if (text !== undefined) await keepText(shown, withoutLogins(text));
  else if (statsOf(shown)) await removeTree(shown);
  await keepLink(join(copy, name), shown);
}

/** The real config less its logins, renewed when that changes. What the session has added at its end stays. */
async function keepConfig({ copy, commonDir }: Layout, hasLfs: boolean): Promise<void> {
  const file = join(copy, "config");
  const real = withoutLogins((await textOf(join(commonDir, "config"))) ?? "").replace(REF_STORAGE, "");
  const shared = `${real}\n${UNSIGNED}${hasLfs ? LFS : ""}`;
  const version = idFrom(shared).slice(0, 16);
  const present = await textOf(file);
  // Git adds a key to the last section of its name.
  const [, presentVersion, own = "[core]\n"] = present?.split(DIVIDER) ?? [];
  if (presentVersion === version) return;
  if (present === undefined) await removeTree(file);
  await replaceFile(file, `${shared}# The session's own settings follow. Those above are version ${version}\n${own}`);
}

/** Copies each real hook when it is new or has changed. A hook manager could not write through a link. */
async function keepHooks({ copy, view, commonDir, hookVersionsFile }: Layout): Promise<void> {
  const real = (await entriesOf(join(commonDir, "hooks")))
    .map(({ name }) => name)
    .filter((name) => !name.endsWith(".sample") && !OWN_HOOKS.includes(name));
  const lines = real.map((name) => `${name}/${versionOf(join(commonDir, "hooks", name))}`);
  const copied = (await textOf(hookVersionsFile))?.split("\0").filter(Boolean) ?? [];
  const gone = copied.filter((line) => !lines.includes(line));
  for (const line of gone) await removeTree(join(copy, "hooks", line.slice(0, line.indexOf("/"))));
  for (const name of real) {
    const [source, target] = [join(commonDir, "hooks", name), join(copy, "hooks", name)];
    if (statsOf(target)) continue;
    const content = await contentOf(source);
    if (content) await replaceFile(target, content.data, (statsOf(source)?.mode ?? 0) & 0o777);
    else await keepLink(target, join(view, "hooks", name));
  }
  if (gone.length > 0 || lines.length !== copied.length) await replaceFile(hookVersionsFile, lines.join("\0"));
}

async function keepLink(path: string, target: string): Promise<void> {
  if (statsOf(path)?.isSymbolicLink() && readlinkSync(path) === target) return;
  await removeTree(path);
  await withParentOpen(path, (at) => symlink(target, at));
}
