import { quote } from "../../base/text.ts";
import type { Git } from "../../workspace/git/git.ts";
import { withoutLogins } from "../../workspace/git/logins.ts";

/** Where changes go, if the checkout is a fork: its owner may well expect them to go upstream. */
export async function forkNoteOf(git: Git, remote: string | undefined): Promise<string | undefined> {
  if (!remote || remote === "upstream") return undefined;
  const urlOf = async (name: string): Promise<string> =>
    withoutLogins((await git.attempt(["config", `remote.${name}.url`])).stdout.trim());
  const [own, upstream] = await Promise.all([urlOf(remote), urlOf("upstream")]);
  if (!upstream || upstream === own) return undefined;
  return `Tasks start from ${quote(remote)}, and merges and pull requests go there: ${quote(own, 100)}. To work on \`upstream\`, give its URL as the source.`;
}
