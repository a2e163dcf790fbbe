import { Refusal } from "../../base/errors.ts";
import type { Project } from "../../domain/project.ts";
import type { OpenedPullRequest, PullStatus } from "../../domain/pull-request.ts";
import { Git } from "../../workspace/git/git.ts";
import { mergeTrees } from "../../workspace/git/merge-trees.ts";
import { mergeBaseOf } from "../../workspace/git/worktree-base.ts";
import type { TaskHost } from "../context.ts";
import type { ForgeCheck, Remark } from "../forges/forge.ts";
import { fetchItsBase, fetchTip } from "./branch.ts";
import { forgeOf } from "./records.ts";

/** A matrix of jobs mostly fails for one reason. */
const LOGS_READ = 3;

export interface FailedCheck extends ForgeCheck {
  id: string;
  log?: string;
}

/** How a pull request stands, and what in it has not been dealt with. */
export interface Reading {
  status: PullStatus;
  failures: FailedCheck[];
  remarks: (Remark & { canWrite: boolean })[];
}

export async function readForge(host: TaskHost, project: Project, pull: OpenedPullRequest): Promise<Reading> {
  const forge = await forgeOf(host, project);
  const { number, status: known } = pull.opened;
  const found = await forge.readPull(number);
  const { state, mergeCommit } = found;
  if (state !== "open") return { status: { ...known, state, mergeCommit }, failures: [], remarks: [] };

  // For a moment after a push, a forge may name the commit before it, and Gitea may report a conflict.
  const head = found.head === known.head ? known.head : ((await fetchTip(host, project, pull)) ?? known.head);
  const wasConfirmed = known.hasConflict && head === known.head;
  const hasConflict = found.hasConflict && (wasConfirmed || (await conflictsWithBase(host, project, pull, head)));

  const handled = new Set(pull.handled);
  const checks = await forge.checksOf(head);
  const inState = (wanted: ForgeCheck["state"]): ForgeCheck[] => checks.filter((check) => check.state === wanted);
  const failures: FailedCheck[] = inState("failed")
    .map((check) => ({ ...check, id: `check/${head}/${check.name}` }))
    .filter(({ id }) => !handled.has(id));

  const all = await forge.remarksOn(number);
  const verdicts = new Map(all.flatMap(({ author, verdict }) => (verdict ? [[author, verdict]] : [])));
  const fresh = all.filter(
    ({ id, text, verdict }) => !handled.has(id) && (text.trim() || verdict === "changes-requested"),
  );
  const writers = await forge.writersAmong([...new Set([...verdicts.keys(), ...fresh.map(({ author }) => author)])]);
  const whoSaid = (verdict: Remark["verdict"]): string[] =>
    [...writers].filter((each) => verdicts.get(each) === verdict).sort();
  const namesIn = (wanted: ForgeCheck["state"]): string[] =>
    inState(wanted)
      .map(({ name }) => name)
      .sort();
  const status: PullStatus = {
    ...{ state, head, hasConflict, approvedBy: whoSaid("approved"), changesRequestedBy: whoSaid("changes-requested") },
    checks: {
      passed: inState("passed").length,
      pending: inState("pending").length,
      failed: namesIn("failed"),
      cancelled: namesIn("cancelled"),
      actionRequired: namesIn("action-required"),
      areUnreadable: inState("unreadable").length > 0,
    },
    mergeState: found.head === head ? await forge.mergeStateOf(found, checks) : "unknown",
  };
  // Last, so that no other failure has a long log fetched twice.
  for (const failure of failures.slice(0, LOGS_READ)) failure.log = await logOf(failure, pull);
  return { status, failures, remarks: fresh.map((remark) => ({ ...remark, canWrite: writers.has(remark.author) })) };
}

/** A log that cannot be had at the second try does not keep its failure from the agent. */
async function logOf(check: ForgeCheck, { outage }: OpenedPullRequest): Promise<string | undefined> {
  try {
    return await check.readLog?.();
  } catch (error) {
    if (!(error instanceof Refusal) || !outage) throw error;
    return `(Bobbin could not read it: ${error.message})`;
  }
}

async function conflictsWithBase(
  host: TaskHost,
  project: Project,
  pull: OpenedPullRequest,
  head: string,
): Promise<boolean> {
  const git = await Git.open(host.settings, pull.worktree.repository);
  const { commit } = await fetchItsBase(host, project, pull.base);
  const fork = await mergeBaseOf(git, head, [commit]);
  return !fork || Boolean((await mergeTrees(git, fork, head, commit)).conflict);
}
