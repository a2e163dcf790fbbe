import { Refusal } from "../../base/errors.ts";
import { alreadyFailingOn, type Change, checkOf } from "../../domain/change.ts";
import type { Project } from "../../domain/project.ts";
import type { Session } from "../../domain/session.ts";
import type { Task } from "../../domain/task.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import { checkWanted } from "../../domain/task-transition.ts";
import { needsConsent, warningsOf } from "../../domain/warnings.ts";
import type { Services } from "../../transport/services.ts";
import { Git } from "../../workspace/git/git.ts";
import { requireItsTurn } from "../chains/order.ts";
import { refuseIfMarked } from "../changes/conflicts.ts";
import { recordSnapshot } from "../changes/snapshots.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { refreshProof } from "../proofs/refresh.ts";
import { findTask } from "../records.ts";
import type { Shippable } from "./method.ts";

const NOTHING = "There is nothing to ship: no file differs from the base. Ask for a change first.";

/** It reads only the store, so the front can ask too. */
export async function requireChange(services: Services, session: Session): Promise<Shippable> {
  const [project, task] = await Promise.all([findProject(services, session.project), findTask(services, session)]);
  if (!project || !session.worktree)
    throw new Refusal(
      "Only a task in a project can be shipped. Use this in its thread; `/project add` makes a project.",
    );
  const reason = task && task.state !== "merged" && whyNotNow(task, "task.ship");
  if (reason) throw new Refusal(reason);
  if (!task?.size.files) throw new Refusal(NOTHING);
  await requireItsTurn(services, task);
  return { project, session, task };
}

export function hasPassed({ check }: Project, change: Change): boolean {
  return !check || checkOf(change)?.state === "passed";
}

/** A check that fails only as the base does is a warning, which an approver may overrule. */
export const mayBeShipped = (project: Project, change: Change): boolean =>
  hasPassed(project, change) || alreadyFailingOn(change) !== undefined;

export function requirePassed(project: Project, change: Change): void {
  if (mayBeShipped(project, change)) return;
  const state = checkOf(change)?.state;
  if (state === "running") throw new Refusal("The check is still running. Try again once it has passed.");
  if (state === "failed") throw new Refusal("The check failed, so this cannot be shipped. Ask the agent to fix it.");
  throw new Refusal("These files have not passed the check. Tap Run check on the card first.");
}

export function requireConsent(task: Task, consent: string | undefined): void {
  if (needsConsent(task, consent))
    throw new Refusal(`${warningsOf(task).join(" ")} An approver can go on from the card.`);
}

/** Refuses unless the files are still those that the card showed, and fit to ship. */
export async function requireShippable(host: TaskHost, session: Session, shownTree: string): Promise<Shippable> {
  const shown = await requireChange(host, session);
  const task = await refreshProof(host, await recordSnapshot(host, session));
  if (task.tree !== shown.task.tree || !task.tree.startsWith(shownTree)) {
    await host.tasks.decide(task.id, (latest) => [checkWanted(latest), { type: "card-wanted" }]);
    throw new Refusal("The files have changed since that card, so nothing was shipped. Look at the new card.");
  }
  requirePassed(shown.project, task);
  await refuseIfMarked(await Git.open(host.settings, task.worktree.repository), task.tree);
  return { ...shown, task };
}
