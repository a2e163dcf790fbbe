import { z } from "zod";
import { SECOND } from "../../base/clock.ts";
import { allPages, type RepositoryApi } from "./api.ts";
import * as common from "./common.ts";
import { ForgeError, noneOn } from "./errors.ts";
import type { Forge, MergeResult, Remark } from "./forge.ts";
import { mergeStateOf } from "./gitea-rules.ts";

const statuses = z.object({ statuses: z.array(common.status.extend({ status: z.string() })).nullable() });
const review = common.review.extend({
  official: z.boolean(),
  stale: z.boolean(),
  dismissed: z.boolean(),
  comments_count: z.number(),
});
const lineComment = common.comment.extend({ path: z.string(), position: z.number(), original_position: z.number() });
const teams = z.array(z.object({ units_map: z.record(z.string(), z.string()).nullish() }));
const runs = z.object({ workflow_runs: z.array(z.object({ id: z.number(), html_url: z.string() })) });
const jobs = z.object({ jobs: z.array(z.object({ id: z.number(), html_url: z.string() })) });

const READING = "read reviews and comments";
const MERGE_ATTEMPTS = 15;
/** Actions reports a cancelled job as a failure, with these words in any language. */
const CANCELLED = "Has been cancelled";
const JOB_PAGE = /(\/actions\/runs\/\d+)\/jobs\/\d+$/;

/** https://docs.gitea.com/api */
export function gitea(api: RepositoryApi): Forge {
  /** A server may be set to any size of page, so only an empty one is the last. */
  const list = <T>(read: (query: string) => Promise<T[]>): Promise<T[]> =>
    allPages(1, (page) => read(`limit=50&page=${page}`));

  const reviewsOn = (number: number): Promise<z.infer<typeof review>[]> =>
    list((page) => api.get(READING, `/pulls/${number}/reviews?${page}`, z.array(review)));

  /** This list has no pages. */
  const commentsOn = async (number: number): Promise<Remark[]> =>
    common.commentsOf(await api.get(READING, `/issues/${number}/comments`, z.array(common.comment)));

  /** A status of Actions links to its job's page. Only the repository's owner may look up that job's id. */
  async function readLog(commit: string, url: string): Promise<string | undefined> {
    const doing = "read a job's log";
    const [jobPage = "", runPage = ""] = JOB_PAGE.exec(url) ?? [];
    const { workflow_runs } = await api.get(doing, `/actions/runs?head_sha=${commit}`, runs);
    const run = workflow_runs.find(({ html_url }) => html_url.endsWith(runPage));
    const all =
      run && (await list(async (page) => (await api.get(doing, `/actions/runs/${run.id}/jobs?${page}`, jobs)).jobs));
    const job = all?.find(({ html_url }) => html_url.endsWith(jobPage));
    return job && api.readEnd(doing, `/actions/jobs/${job.id}/logs`);
  }

  /** Only an administrator may ask for somebody's rights. Whoever may be assigned may write, unless a team only reads. */
  async function sourceOfRights(): Promise<"permission" | "assignees" | undefined> {
    if ((await common.readRepository(api)).permissions?.admin) return "permission";
    // A person's repository has no teams.
    const found = (await api.get("see who may write", "/teams", teams).catch(noneOn(405))) ?? [];
    const allWrite = found.every(({ units_map }) => /write|admin|owner/.test(units_map?.["repo.code"] ?? ""));
    return allWrite ? "assignees" : undefined;
  }

  /** After a push to either branch Gitea tests the merge in the background, and refuses it meanwhile. */
  async function merge(number: number, commit: string): Promise<MergeResult> {
    for (let attempt = 0; attempt < MERGE_ATTEMPTS; attempt++) {
      try {
        await common.mergePull(api, "POST", number, (Do) => ({ Do, head_commit_id: commit }));
        return "merged";
      } catch (error) {
        if (!(error instanceof ForgeError && error.status === 405 && /try again later/i.test(error.message)))
          throw error;
      }
      await api.pause(SECOND);
    }
    throw new ForgeError(
      "Gitea has not found it mergeable yet. If the card shows no conflict, tap Merge again in a minute.",
    );
  }

  return {
    repo: api.repo,
    merge,
    mergeStateOf: (pull, checks) => mergeStateOf(api, pull, checks, () => reviewsOn(pull.number)),
    ...common.pullCalls(api),
    commentsOn,
    readIssue: (number) => common.readIssue(api, number),

    async rights() {
      const { permissions } = await common.readRepository(api);
      await api.get("read pull requests", "/pulls?limit=1", z.array(common.pull));
      await api.get(READING, "/issues/comments?limit=1", z.array(common.comment));
      const blind =
        "Gitea does not tell the token who may write, so every comment waits for Pass on. Make its user an administrator of the repository.";
      return { canPush: permissions?.push ?? false, warnings: (await sourceOfRights()) ? [] : [blind] };
    },

    async findPull(branch, base) {
      const path = `/pulls/${encodeURIComponent(base)}/${encodeURIComponent(branch)}`;
      const found = await api.get("read pull requests", path, common.pull).catch(noneOn(404));
      return found && common.pullOf(found);
    },

    async commitsOf(number) {
      const path = `/pulls/${number}/commits?verification=false&files=false`;
      const found = await list((page) => api.get("read the pull request", `${path}&${page}`, z.array(common.commit)));
      return found.map(common.authorshipOf);
    },

    async checksOf(commit) {
      const found = await list(async (page) => {
        return (await api.get("read commit statuses", `/commits/${commit}/status?${page}`, statuses)).statuses ?? [];
      });
      return found.map((each) => {
        const url = each.target_url ?? "";
        const check = common.checkOfStatus(each, each.status);
        if (!JOB_PAGE.test(url)) return check;
        if (check.state === "failed" && check.summary === CANCELLED) return { ...check, state: "cancelled" };
        return { ...check, readLog: () => readLog(commit, url).catch(noneOn(403, 404)) };
      });
    },

    async remarksOn(number) {
      const path = `/pulls/${number}/reviews`;
      const remarks: Remark[] = [];
      for (const each of await reviewsOn(number)) {
        if (each.state === "PENDING" || each.state === "REQUEST_REVIEW") continue;
        remarks.push(each.dismissed ? common.remarkOf("review", each) : common.reviewOf(each));
        if (each.comments_count === 0) continue;
        for (const onLine of await api.get(READING, `${path}/${each.id}/comments`, z.array(lineComment))) {
          const line = onLine.position || onLine.original_position || undefined;
          remarks.push({ ...common.remarkOf("line", onLine), path: onLine.path, line });
        }
      }
      return [...remarks, ...(await commentsOn(number))];
    },

    async writersAmong(logins) {
      const source = logins.length > 0 && (await sourceOfRights());
      if (source === "permission") return common.writersByPermission(api, logins);
      if (!source) return new Set();
      const assignees = await api.get("see who may write", "/assignees", z.array(z.object({ login: z.string() })));
      return new Set(assignees.map(({ login }) => login).filter((login) => logins.includes(login)));
    },
  };
}
