import { z } from "zod";
import { allPages, type RepositoryApi } from "./api.ts";
import * as common from "./common.ts";
import { noneOn } from "./errors.ts";
import type { ForgeCheck } from "./forge.ts";

export const PAGE = 100;
const ACTIONS = "github-actions";

const job = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: z.string().nullable(),
  html_url: z.string().nullable(),
});
const checkRun = job.extend({
  output: z.object({ title: z.string().nullable(), summary: z.string().nullable() }),
  app: z.object({ slug: z.string().optional() }).nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
});
const workflowRun = job.extend({
  name: z.string().nullish(),
  workflow_id: z.number(),
  event: z.string(),
  check_suite_id: z.number().optional(),
});
const jobs = z.object({ jobs: z.array(job) });
const checkRuns = z.object({ check_runs: z.array(checkRun) });
const workflowRuns = z.object({ workflow_runs: z.array(workflowRun) });
const statuses = z.object({ statuses: z.array(common.status.extend({ state: z.string() })) });

type CheckRun = z.infer<typeof checkRun>;
type WorkflowRun = z.infer<typeof workflowRun>;

const CONCLUSIONS: Record<string, ForgeCheck["state"]> = {
  success: "passed",
  neutral: "passed",
  skipped: "passed",
  // Actions also reports a job that ran out of time so.
  cancelled: "cancelled",
  stale: "cancelled",
  action_required: "action-required",
};

export const pageOf = (path: string, page: number): string => `${path}?per_page=${PAGE}&page=${page}`;

/** A commit's check runs and statuses. A token that may not read check runs, as a fine-grained one, reads Actions. */
export async function checksOf(api: RepositoryApi, commit: string): Promise<ForgeCheck[]> {
  const runs = await checkRunsOf(api, commit);
  const checks = runs ? await newestChecks(api, commit, runs) : await actionsJobsOf(api, commit);
  return [...(checks ?? [{ name: "checks", state: "unreadable", summary: "" }]), ...(await statusesOf(api, commit))];
}

export function checkRunsOf(api: RepositoryApi, ref: string): Promise<CheckRun[] | undefined> {
  return allPages(PAGE, async (page) => {
    return (await api.get("read the checks", pageOf(`/commits/${ref}/check-runs`, page), checkRuns)).check_runs;
  }).catch(noneOn(403));
}

export async function statusesOf(api: RepositoryApi, ref: string): Promise<ForgeCheck[]> {
  const found = await allPages(PAGE, async (page) => {
    return (await api.get("read commit statuses", pageOf(`/commits/${ref}/status`, page), statuses)).statuses;
  });
  return found.map((each) => common.checkOfStatus(each, each.state));
}

function workflowRunsOf(api: RepositoryApi, commit: string): Promise<WorkflowRun[] | undefined> {
  return allPages(PAGE, async (page) => {
    const path = `${pageOf("/actions/runs", page)}&head_sha=${commit}`;
    return (await api.get("read the checks", path, workflowRuns)).workflow_runs;
  }).catch(noneOn(403, 404));
}

function newestBy<T extends { id: number }>(all: T[], keyOf: (item: T) => string): T[] {
  return [...new Map([...all].sort((a, b) => a.id - b.id).map((item) => [keyOf(item), item])).values()];
}

const workflowOf = ({ workflow_id, event }: WorkflowRun): string => `${workflow_id}/${event}`;

/** GitHub lists a job once for each run of its workflow. Jobs of one name in two workflows both count. */
async function newestChecks(api: RepositoryApi, commit: string, runs: CheckRun[]): Promise<ForgeCheck[]> {
  const hasRepeats = new Set(runs.map(({ name }) => name)).size < runs.length;
  const workflows = (hasRepeats && (await workflowRunsOf(api, commit))) || [];
  const bySuite = new Map(workflows.map((run) => [run.check_suite_id, workflowOf(run)]));
  return newestBy(runs, ({ app, check_suite, name }) => `${app?.slug}/${bySuite.get(check_suite?.id)}/${name}`).map(
    (run) => ({
      ...checkOf(run),
      summary: [run.output.title, run.output.summary].filter(Boolean).join("\n"),
      // A job of Actions has the id of its check run.
      readLog: run.app?.slug === ACTIONS ? () => readLog(api, run.id) : undefined,
    }),
  );
}

async function actionsJobsOf(api: RepositoryApi, commit: string): Promise<ForgeCheck[] | undefined> {
  const runs = await workflowRunsOf(api, commit);
  if (!runs) return undefined;
  const checks: ForgeCheck[] = [];
  for (const run of newestBy(runs, workflowOf)) {
    const found = await allPages(PAGE, async (page) => {
      return (await api.get("read the checks", pageOf(`/actions/runs/${run.id}/jobs`, page), jobs)).jobs;
    });
    checks.push(...found.map((each) => ({ ...checkOf(each), readLog: () => readLog(api, each.id) })));
    // A run lists no job that has yet to be queued, and none at all while it waits for approval.
    const hasUnlisted = found.length === 0 || (!run.conclusion && found.every(({ conclusion }) => conclusion));
    if (hasUnlisted) checks.push(checkOf({ ...run, name: run.name ?? "workflow" }));
  }
  return checks;
}

function checkOf({ name, conclusion, html_url }: z.infer<typeof job>): ForgeCheck {
  const state = conclusion ? (CONCLUSIONS[conclusion] ?? "failed") : "pending";
  return { name, state, summary: "", url: html_url ?? undefined };
}

async function readLog(api: RepositoryApi, jobId: number): Promise<string | undefined> {
  const log = await api.readEnd("read a job's log", `/actions/jobs/${jobId}/logs`).catch(noneOn(403, 404, 410));
  // What follows the last error is the runner's tidying up.
  const lastError = log?.lastIndexOf("##[error]") ?? -1;
  const end = lastError < 0 ? -1 : (log?.indexOf("\n", lastError) ?? -1);
  return end < 0 ? log : log?.slice(0, end);
}
