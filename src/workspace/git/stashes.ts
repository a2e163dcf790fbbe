import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { privateLayoutOf } from "./private/layout.ts";
import { textOf } from "./private/untrusted-files.ts";
import type { Repository } from "./worktree-git.ts";

/** The commits of a worktree's stashes: all in its sandbox's git folder, and those of its branch in the shared one. */
export async function stashesOf(settings: Settings, worktree: Worktree, repository: Repository): Promise<string[]> {
  const { branch, repository: checkout } = worktree;
  const { copy } = await privateLayoutOf(settings, { ...repository, checkout });
  const entriesIn = async (gitDir: string): Promise<string[]> =>
    ((await textOf(join(gitDir, "logs/refs/stash"))) ?? "").split("\n");
  const shared = (await entriesIn(repository.commonDir)).filter((entry) => entry.includes(`n ${branch}: `));
  const ids = [...shared, ...(await entriesIn(copy))].flatMap(
    (entry) => /^\S+ ([\da-f]{40,64}) /.exec(entry)?.[1] ?? [],
  );
  const commits = await Promise.all(ids.map((id) => repository.git.commitOf(id)));
  return commits.flatMap((commit) => commit ?? []);
}
