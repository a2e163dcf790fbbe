import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { alreadyFailingOn } from "../../domain/change.ts";
import type { Session } from "../../domain/session.ts";
import type { Task } from "../../domain/task.ts";
import type { Services } from "../../transport/services.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { fetchBase } from "../projects/repository.ts";
import { findTask } from "../records.ts";
import { checkBase } from "./base-check.ts";

/** The prefix of the Fix main button. */
export const FIX_BASE = "fix-base";

/** What a task that fixes a project's base starts from. It holds nothing of any other task. */
export interface BaseFix {
  branch: string;
  commit: string;
  /** What its agent reads of the failure. */
  report: string;
}

/** Once its fix has been merged, it is a task like any other. */
export const isFixingBase = ({ fixesBase }: Session, task: Task | undefined): boolean =>
  Boolean(fixesBase) && !task?.round && !task?.merged;

/** The session that is fixing the project's base. One is enough, also where the base has moved since it began. */
export async function findBaseFix(services: Services, worker: string, project: string): Promise<Session | undefined> {
  for (const session of await services.store.listings.openInProject(worker, project))
    if (session.fixesBase && isFixingBase(session, await findTask(services, session))) return session;
  return undefined;
}

/** Refuses unless the base that the task found failing is still the latest, and still fails. */
export async function planBaseFix(host: TaskHost, session: Session, task: Task): Promise<BaseFix> {
  const [project, redBase] = [await findProject(host, task.project), alreadyFailingOn(task)];
  if (!project?.check || !redBase) throw new Refusal("This button has lapsed. Look at the task's card.");
  const { branch, commit } = await fetchBase(host, project, host.stopping);
  if (commit !== redBase.commit) {
    host.reconcilers.project.soon(project.id);
    throw new Refusal(`${quote(branch, 60)} has moved, and may be fixed. Tap Update on the card to find out.`);
  }
  const { check } = project;
  const base = { session, project: { ...project, check }, repository: task.worktree.repository, commit };
  const { passed, summary, report } = await checkBase(host, { ...base, signal: host.stopping });
  if (passed) throw new Refusal(`${quote(branch, 60)} passes the check now. Tap Run check on the card.`);
  return { branch, commit, report: `[Bobbin ran ${quote(check)} there in a fresh checkout: ${summary}]\n${report}` };
}
