import { z } from "zod";
import { SECOND } from "../../base/clock.ts";
import { quote } from "../../base/text.ts";
import { allPages, type RepositoryApi } from "./api.ts";
import * as common from "./common.ts";
import { ForgeError, noneOn } from "./errors.ts";
import type { MergeResult, Pull } from "./forge.ts";
import { PAGE, pageOf } from "./github-checks.ts";

const QUEUE_ATTEMPTS = 15;

const rule = z.object({
  type: z.string(),
  parameters: z.object({ allowed_merge_methods: z.array(z.string()).optional() }).optional(),
});
const request = z.object({
  status: z.string(),
  details: z.object({ message: z.string(), uuid: z.string().optional() }),
});

/** By a method that the base's rulesets allow, or through its merge queue. */
export async function merge(api: RepositoryApi, { number, base }: Pull, sha: string): Promise<MergeResult> {
  const path = `/rules/branches/${encodeURIComponent(base)}`;
  const reading = allPages(PAGE, (page) => api.get("read the branch's rules", pageOf(path, page), z.array(rule)));
  // Some plans and older servers have no rulesets.
  const rules = (await reading.catch(noneOn(403, 404))) ?? [];
  if (rules.some(({ type }) => type === "merge_queue")) return enqueue(api, number, sha);
  const isAllowed = (method: string): boolean =>
    rules.every(({ type, parameters }) =>
      type === "required_linear_history"
        ? method !== "merge"
        : (parameters?.allowed_merge_methods?.includes(method) ?? true),
    );
  try {
    await common.mergePull(api, "PUT", number, (merge_method) => ({ merge_method, sha }), isAllowed);
    return "merged";
  } catch (error) {
    // A queue that branch protection sets up is in no ruleset.
    if (error instanceof ForgeError && /merge queue/i.test(error.message)) return enqueue(api, number, sha);
    throw error;
  }
}

async function enqueue(api: RepositoryApi, number: number, sha: string): Promise<MergeResult> {
  const [doing, path] = ["queue it for merging", `/pulls/${number}/merge-async`];
  let { status, details } = await api.send(doing, "PUT", path, { sha, merge_action: "merge_queue" }, request);
  for (let attempt = 0; status === "pending" && attempt < QUEUE_ATTEMPTS; attempt++) {
    if (attempt > 0) await api.pause(SECOND);
    ({ status, details } = await api.get(doing, `${path}/${details.uuid}`, request));
  }
  if (status === "merged") return "merged";
  if (status === "enqueued") return "queued";
  if (status === "pending") throw new ForgeError("GitHub has not queued it yet. Look at it there in a minute.");
  throw new ForgeError(`GitHub did not queue it: ${quote(details.message, 200)}. Mend that there, and try again.`);
}
