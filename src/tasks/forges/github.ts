import { z } from "zod";
import { allPages, type RepositoryApi } from "./api.ts";
import * as common from "./common.ts";
import { noneOn } from "./errors.ts";
import type { Forge, Remark } from "./forge.ts";
import { checkRunsOf, checksOf, PAGE, pageOf, statusesOf } from "./github-checks.ts";
import { merge } from "./github-merge.ts";

const lineComment = common.comment.extend({
  pull_request_review_id: z.number().nullable(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
});

/** https://docs.github.com/rest */
export function github(api: RepositoryApi): Forge {
  const comments = <T>(path: string, item: z.ZodType<T, T>): Promise<T[]> =>
    allPages(PAGE, (page) => api.get("read reviews and comments", pageOf(path, page), z.array(item)));

  const commentsOn = async (number: number): Promise<Remark[]> =>
    common.commentsOf(await comments(`/issues/${number}/comments`, common.comment));

  const pulls = common.pullCalls(api);

  return {
    repo: api.repo,
    ...pulls,
    commentsOn,
    readIssue: (number) => common.readIssue(api, number),

    async rights() {
      const { permissions, default_branch } = await common.readRepository(api);
      await api.get("read pull requests", "/pulls?per_page=1", z.array(common.pull));
      const ref = encodeURIComponent(default_branch);
      await statusesOf(api, ref);
      const canPush = permissions?.push ?? false;
      if (await checkRunsOf(api, ref)) return { canPush, warnings: [] };
      const actions = await api
        .get("read the checks", "/actions/runs?per_page=1", z.object({}))
        .catch(noneOn(403, 404));
      const warning = actions
        ? "The token may not read check runs, so Bobbin sees only Actions and commit statuses. For other apps' checks, use a classic one with `repo`."
        : "The token may not read checks, so no pull request offers Merge. Let it read Actions, or use a classic one with `repo`.";
      return { canPush, warnings: [warning] };
    },

    async commitsOf(number) {
      const found = await allPages(PAGE, (page) =>
        api.get("read the pull request", pageOf(`/pulls/${number}/commits`, page), z.array(common.commit)),
      );
      return found.map(common.authorshipOf);
    },

    async findPull(branch, base) {
      const query = new URLSearchParams({ state: "all", head: `${api.repo.split("/")[0]}:${branch}`, base });
      const [found] = await api.get("read pull requests", `/pulls?${query}`, z.array(common.pull));
      return found && common.pullOf(found);
    },

    merge: async (number, sha) => merge(api, await pulls.readPull(number), sha),
    mergeStateOf: async ({ mergeState }) => mergeState,
    checksOf: (commit) => checksOf(api, commit),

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
      return [...sent.map(common.reviewOf), ...onLines, ...(await commentsOn(number))];
    },

    writersAmong: (logins) => common.writersByPermission(api, logins),
  };
}
