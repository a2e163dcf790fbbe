import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { idFrom } from "../../base/ids.ts";
import type { Settings } from "../../config/settings.ts";
import { resolveLinks } from "../files/paths.ts";
import { configFilesIn, submoduleConfigsIn, withoutLogins } from "../git/logins.ts";
import { keepText } from "../git/private/layout.ts";
import { statsOf, textOf } from "../git/private/untrusted-files.ts";
import type { SandboxRules } from "./confinement.ts";

/** For git configs that the sandbox shows in place: each that holds a login is covered by a copy without it. */
export async function hideGitLogins(rules: SandboxRules, settings: Settings, gitDir: string): Promise<void> {
  if (process.platform !== "linux" || !statsOf(gitDir)?.isDirectory()) return;
  // A private git folder has a config of its own, and shows only the submodules in place.
  const isPrivate = rules.gitFolders.some(({ ownDir }) => ownDir === gitDir);
  for (const file of await (isPrivate ? submoduleConfigsIn(gitDir) : configFilesIn(gitDir))) {
    const text = (await textOf(file)) ?? "";
    const clean = withoutLogins(text);
    if (clean === text) continue;
    const folder = await resolveLinks(join(settings.dataDir, "sandbox/git-configs"));
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const source = join(folder, idFrom(file).slice(0, 16));
    await keepText(source, clean);
    rules.mounts.push({ source, target: file, writable: false });
  }
}
