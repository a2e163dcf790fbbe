import { z } from "zod";
import type { MergeState } from "../../domain/pull-request.ts";
import type { RepositoryApi } from "./api.ts";
import { noneOn } from "./errors.ts";
import type { ForgeCheck, Pull } from "./forge.ts";

const branch = z.object({
  protected: z.boolean(),
  required_approvals: z.number(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
  user_can_merge: z.boolean(),
  effective_branch_protection_name: z.string(),
  commit: z.object({ id: z.string() }),
});
const protection = z.object({
  block_on_rejected_reviews: z.boolean(),
  block_on_official_review_requests: z.boolean(),
  block_on_outdated_branch: z.boolean(),
  ignore_stale_approvals: z.boolean().optional(),
});

interface Review {
  state: string;
  official: boolean;
  stale: boolean;
  dismissed: boolean;
}

/** Gitea gives no verdict before a merge, so this applies the base's protection as it would. */
export async function mergeStateOf(
  api: RepositoryApi,
  pull: Pull,
  checks: ForgeCheck[],
  readReviews: () => Promise<Review[]>,
): Promise<MergeState> {
  if (pull.mergeState === "draft") return "draft";
  const doing = "read the branch's rules";
  const base = await api.get(doing, `/branches/${encodeURIComponent(pull.base)}`, branch);
  if (!base.protected) return "allowed";
  // Only an administrator is told the rest. Gitea still enforces it at the merge, which Bobbin never forces.
  const name = encodeURIComponent(base.effective_branch_protection_name);
  const rules = name ? await api.get(doing, `/branch_protections/${name}`, protection).catch(noneOn(403)) : undefined;
  if (rules?.block_on_outdated_branch && pull.mergeBase !== base.commit.id) return "behind";

  const reviews = (await readReviews()).filter(({ official, dismissed }) => official && !dismissed);
  const approvals = reviews.filter(
    ({ state, stale }) => state === "APPROVED" && !(stale && rules?.ignore_stale_approvals),
  );
  const has = (wanted: string): boolean => reviews.some(({ state }) => state === wanted);
  const required = base.status_check_contexts?.length ? base.status_check_contexts : ["*"];
  const isBlocked =
    !base.user_can_merge ||
    approvals.length < base.required_approvals ||
    (base.enable_status_check && !required.every((glob) => checks.some((check) => matches(glob, check.name)))) ||
    (rules?.block_on_rejected_reviews && has("REQUEST_CHANGES")) ||
    (rules?.block_on_official_review_requests && has("REQUEST_REVIEW"));
  return isBlocked ? "blocked" : "allowed";
}

/** In these patterns `*` also matches a slash. */
function matches(glob: string, name: string): boolean {
  const source = glob
    .replace(/[.+^$()|[\]\\]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".")
    .replace(/\{([^{}]*)\}|[{}]/g, (brace, choices?: string) =>
      choices === undefined ? `\\${brace}` : `(${choices.replaceAll(",", "|")})`,
    );
  return new RegExp(`^${source}$`).test(name);
}
