import { z } from "zod";
import type { MergeState } from "../../domain/pull-request.ts";
import type { RepositoryApi } from "./api.ts";
import { ForgeError, noneOn } from "./errors.ts";
import type { Authorship, Forge, ForgeCheck, Issue, Pull, Remark } from "./forge.ts";

// The parts that Gitea's API shares with GitHub's.

export const repository = z.object({
  default_branch: z.string(),
  permissions: z.object({ push: z.boolean(), admin: z.boolean() }).optional(),
  allow_squash_merge: z.boolean().optional(),
  allow_merge_commit: z.boolean().optional(),
  allow_merge_commits: z.boolean().optional(),
  allow_rebase_merge: z.boolean().optional(),
  allow_rebase: z.boolean().optional(),
});

export const pull = z.object({
  number: z.number(),
  html_url: z.url(),
  body: z.string().nullable(),
  state: z.string(),
  draft: z.boolean().optional(),
  merged_at: z.string().nullable(),
  merge_commit_sha: z.string().nullish(),
  /** GitHub's is null until it has been worked out. */
  mergeable: z.boolean().nullish(),
  mergeable_state: z.string().optional(),
  merge_base: z.string().optional(),
  base: z.object({ ref: z.string() }),
  head: z.object({ sha: z.string().regex(/^[0-9a-f]*$/) }),
});

export const comment = z.object({
  id: z.number(),
  /** Null once the account is deleted. */
  user: z.object({ id: z.number(), login: z.string(), type: z.string().optional() }).nullable(),
  body: z.string().optional(),
  html_url: z.string(),
});

const issue = z.object({
  user: comment.shape.user,
  title: z.string(),
  body: z.string().nullish(),
  state: z.string(),
  pull_request: z.object({}).nullish(),
});

export const commit = z.object({
  commit: z.object({ author: z.object({ email: z.string().optional(), date: z.string().optional() }).nullable() }),
});

export const authorshipOf = ({ commit: { author } }: z.infer<typeof commit>): Authorship => ({
  email: author?.email ?? "",
  at: Date.parse(author?.date ?? ""),
});

export const review = comment.extend({ state: z.string() });

export const status = z.object({
  context: z.string(),
  description: z.string().nullable(),
  target_url: z.string().nullable(),
});

const VERDICTS: Record<string, Remark["verdict"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes-requested",
  REQUEST_CHANGES: "changes-requested",
};

const MERGE_STATES: Record<string, MergeState> = {
  clean: "allowed",
  has_hooks: "allowed",
  // A check that no rule requires has not passed.
  unstable: "allowed",
  blocked: "blocked",
  dirty: "blocked",
  behind: "behind",
  draft: "draft",
};

const GITEA_ACTIONS_USER = -2;

const isByPerson = ({ user }: z.infer<typeof comment>): boolean =>
  user?.type !== "Bot" && user?.id !== GITEA_ACTIONS_USER;

export const readRepository = (api: RepositoryApi): Promise<z.infer<typeof repository>> =>
  api.get("read the repository", "", repository);

export function pullOf(found: z.infer<typeof pull>): Pull {
  const unmerged = found.state === "open" ? "open" : "closed";
  return {
    number: found.number,
    url: found.html_url,
    body: found.body ?? "",
    state: found.merged_at ? "merged" : unmerged,
    head: found.head.sha,
    base: found.base.ref,
    mergeBase: found.merge_base,
    mergeState: found.draft ? "draft" : (MERGE_STATES[found.mergeable_state ?? ""] ?? "unknown"),
    // Gitea reports every draft as not mergeable.
    hasConflict: found.mergeable === false && !found.draft,
    mergeCommit: (found.merged_at && found.merge_commit_sha) || undefined,
  };
}

export function remarkOf(kind: string, { id, user, body = "", html_url }: z.infer<typeof comment>): Remark {
  return { id: `${kind}/${id}`, author: user?.login ?? "ghost", text: body, url: html_url };
}

export const commentsOf = (found: z.infer<typeof comment>[]): Remark[] =>
  found.filter(isByPerson).map((each) => remarkOf("comment", each));

export async function readIssue(api: RepositoryApi, number: number): Promise<Issue | undefined> {
  // GitHub answers 410 for one that was deleted.
  const found = await api.get("read issues", `/issues/${number}`, issue).catch(noneOn(404, 410));
  if (!found) return undefined;
  const { user, title, body, state, pull_request } = found;
  const author = user?.login ?? "ghost";
  return { author, title, body: body ?? "", isOpen: state === "open", isPullRequest: Boolean(pull_request) };
}

export const reviewOf = (found: z.infer<typeof review>): Remark => ({
  ...remarkOf("review", found),
  verdict: VERDICTS[found.state],
});

export function checkOfStatus({ context, description, target_url }: z.infer<typeof status>, word: string): ForgeCheck {
  const ended = word === "failure" || word === "error" ? "failed" : "passed";
  const state = word === "pending" ? word : ended;
  return { name: context, state, summary: description ?? "", url: target_url || undefined };
}

export function pullCalls(api: RepositoryApi): Pick<Forge, "openPull" | "readPull" | "setBody"> {
  return {
    openPull: async ({ branch, ...rest }) =>
      pullOf(await api.send("open a pull request", "POST", "/pulls", { head: branch, ...rest }, pull)),
    readPull: async (number) => pullOf(await api.get("read the pull request", `/pulls/${number}`, pull)),
    setBody: async (number, body) =>
      void (await api.send("edit the pull request", "PATCH", `/pulls/${number}`, { body }, pull)),
  };
}

/** Squashes, where the repository and `isAllowed` allow that. `bodyFor` gives the request for a method. */
export async function mergePull(
  api: RepositoryApi,
  verb: string,
  number: number,
  bodyFor: (method: string) => object,
  isAllowed: (method: string) => boolean = () => true,
): Promise<void> {
  const allowed = await readRepository(api);
  const methods = Object.entries({
    squash: allowed.allow_squash_merge,
    merge: allowed.allow_merge_commit ?? allowed.allow_merge_commits,
    rebase: allowed.allow_rebase_merge ?? allowed.allow_rebase,
  });
  const [method] = methods.find(([name, isOn]) => isOn !== false && isAllowed(name)) ?? [];
  if (!method)
    throw new ForgeError("The repository allows no squash, merge commit or rebase here. Merge it on the forge.");
  const body = bodyFor(method);
  await api.send("merge it", verb, `/pulls/${number}/merge`, body, z.unknown()).catch((error: unknown) => {
    if (!(error instanceof ForgeError) || error.status !== 409 || !/head/i.test(error.message)) throw error;
    throw new ForgeError("Its branch has moved since that card, so nothing was merged. Look at the new card.");
  });
}

/** By the forge's own account of each person's rights. */
export async function writersByPermission(api: RepositoryApi, logins: string[]): Promise<Set<string>> {
  const writers = new Set<string>();
  for (const login of logins) {
    const path = `/collaborators/${encodeURIComponent(login)}/permission`;
    const found = await api.get("see who may write", path, z.object({ permission: z.string() })).catch(noneOn(404));
    if (["write", "admin", "owner"].includes(found?.permission ?? "")) writers.add(login);
  }
  return writers;
}
