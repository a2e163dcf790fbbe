import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Git } from "./git.ts";

/** Downloads what a partial clone lacks of one commit's files. Git in a worktree may not use the network. */
export async function fetchMissingObjects(git: Git, remote: string, commit: string): Promise<void> {
  const promisors = String.raw`^(remote\..*\.promisor|extensions\.partialclone)$`;
  if ((await git.attempt(["config", "--get-regexp", promisors])).code !== 0) return;
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];
  // A clone without trees learns of the missing files only once it has their folders.
  for (let asked = ""; ; ) {
    const listed = await git.run(["rev-list", "--objects", "--missing=print", "--quiet", "--no-walk", commit, "--"]);
    const missing = [...listed.matchAll(/^\?(\w+)$/gm)].map(([, id]) => `${id}\n`).join("");
    if (!missing) return;
    if (missing === asked) throw new Refusal(`${quote(remote)} does not send the files that this partial clone lacks.`);
    asked = missing;
    await git
      .withConfig([["fetch.negotiationAlgorithm", "noop"]])
      .run(["fetch", ...options, "--filter=blob:none", "--stdin", "--", remote], missing);
  }
}
