import { Refusal } from "../../base/errors.ts";
import { count, quote } from "../../base/text.ts";
import type { Git } from "../../workspace/git/git.ts";
import { findBeyondBases } from "../../workspace/git/search-tree.ts";

/** Refuses, by the file's name, a tree that holds a secret which none of its parents has. */
export async function refuseSecrets(git: Git, tree: string, parents: string[]): Promise<void> {
  const found = await findBeyondBases(git, tree, parents, git.settings.secrets.values);
  const [first, ...more] = new Set([...found.values()].flat());
  if (!first) return;
  const others = more.length > 0 ? `, as in ${count(more.length, "other file")}` : "";
  throw new Refusal(
    `There is a secret in ${quote(first, 100)}${others}. Have the agent remove the secret or the file, and ship again.`,
  );
}
