import { z } from "zod";
import { allPages, type RepositoryApi } from "./api.ts";
import * as common from "./common.ts";
import { noneOn } from "./errors.ts";
import type { Forge, ForgeCheck } from "./forge.ts";

const PAGE = 100;

const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: z.string().nullable(),
  html_url: z.string().nullable(),
  output: z.object({ title: z.string().nullable(), summary: z.string().nullable() }),
  app: z.object({ slug: z.string().optional() }).nullable(),
});
const checkRuns = z.object({ check_runs: z.array(checkRun) });
const statuses = z.object({ statuses: z.array(common.status.extend({ state: z.string() })) });
const lineComment = common.comment.extend({
  pull_request_review_id: z.number().nullable(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
});

/** A job that was cancelled, or waits for somebody's leave, has no result and nothing to fix. */
const CONCLUSIONS: Record<string, ForgeCheck["state"]> = {
  success: "passed",
  neutral: "passed",
  skipped: "passed",
  failure: "failed",
  timed_out: "failed",
};

/** https://docs.github.com/rest */
export function github(api: RepositoryApi): Forge {
  const pageOf = (path: string, page: number): string => `${path}?per_page=${PAGE}&page=${page}`;
  const comments = <T>(path: string, item: z.ZodType<T, T>): Promise<T[]> =>
    allPages(PAGE, (page) => api.get("read reviews and comments", pageOf(path, page), z.array(item)));

  async function readLog(job: number): Promise<string | undefined> {
    const log = await api.readEnd("read a job's log", `/actions/jobs/${job}/logs`).catch(noneOn(403, 404, 410));
    // What follows the last error is the runner's tidying up.
    const lastError = log?.lastIndexOf("##[error]") ?? -1;
    const end = lastError < 0 ? -1 : (log?.indexOf("\n", lastError) ?? -1);
    return end < 0 ? log : log?.slice(0, end);
  }

  /** None where the token may not read them, as a fine-grained one may not. */
  function checkRunsOf(ref: string): Promise<z.infer<typeof checkRun>[] | undefined> {
    return allPages(PAGE, async (page) => {
      return (await api.get("read the checks", pageOf(`/commits/${ref}/check-runs`, page), checkRuns)).check_runs;
    }).catch(noneOn(403));
  }

  async function statusesOf(ref: string): Promise<ForgeCheck[]> {
    const found = await allPages(PAGE, async (page) => {
      return (await api.get("read commit statuses", pageOf(`/commits/${ref}/status`, page), statuses)).statuses;
    });
    return found.map((each) => common.checkOfStatus(each, each.state));
  }

  return {
    repo: api.repo,
    ...common.pullCalls(api),

    async rights() {
      const { permissions, default_branch } = await common.readRepository(api);
      await api.get("read pull requests", "/pulls?per_page=1", z.array(common.pull));
      const ref = encodeURIComponent(default_branch);
      await statusesOf(ref);
      const blind =
        "The token may not read checks, so Bobbin sees only commit statuses. Use a classic one with `repo`.";
      return { canPush: permissions?.push ?? false, warnings: (await checkRunsOf(ref)) ? [] : [blind] };
    },

    async findPull(branch, base) {
      const query = new URLSearchParams({ state: "all", head: `${api.repo.split("/")[0]}:${branch}`, base });
      const [found] = await api.get("read pull requests", `/pulls?${query}`, z.array(common.pull));
      return found && common.pullOf(found);
    },

    merge: (number, sha) => common.mergePull(api, "PUT", number, (method) => ({ merge_method: method, sha })),

    async checksOf(commit) {
      const runs = ((await checkRunsOf(commit)) ?? []).map(
        ({ id, name, conclusion, html_url, output, app }): ForgeCheck => ({
          name,
          state: CONCLUSIONS[conclusion ?? ""] ?? "pending",
          summary: [output.title, output.summary].filter(Boolean).join("\n"),
          url: html_url ?? undefined,
          // A job of Actions has the id of its check run.
          readLog: app?.slug === "github-actions" ? () => readLog(id) : undefined,
        }),
      );
      return [...runs, ...(await statusesOf(commit))];
    },

    async remarksOn(number) {
      const reviews = await comments(`/pulls/${number}/reviews`, common.review);
      // The token's owner sees their own review before they have sent it.
      const sent = reviews.filter(({ state }) => state !== "PENDING");
      const sentIds = new Set<number | null>([null, ...sent.map(({ id }) => id)]);
      const onLines = (await comments(`/pulls/${number}/comments`, lineComment))
        .filter((each) => sentIds.has(each.pull_request_review_id))
        .map((each) => ({
          ...common.remarkOf("line", each),
          path: each.path,
          line: each.line ?? each.original_line ?? undefined,
        }));
      const plain = await comments(`/issues/${number}/comments`, common.comment);
      return [...sent.map(common.reviewOf), ...onLines, ...plain.map((each) => common.remarkOf("comment", each))];
    },

    writersAmong: (logins) => common.writersByPermission(api, logins),
  };
}
