import { Refusal } from "../base/errors.ts";
import { showCard } from "../changes/card.ts";
import { checkInBackground } from "../changes/check.ts";
import { projectOf } from "../changes/project.ts";
import { recordChange } from "../changes/recording.ts";
import { findChange, sessionsAtWork } from "../changes/records.ts";
import { type Change, checkOf } from "../domain/change.ts";
import type { Project } from "../domain/project.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Services } from "../transport/services.ts";
import { Git } from "../workspace/git/git.ts";
import { refuseIfMarked } from "./conflicts.ts";

const NOTHING = "There is nothing to ship: no file differs from the base. Ask for a change first.";

export async function requireProject(services: Services, session: Session): Promise<Project> {
  const project = session.worktree && (await projectOf(services, session));
  if (project) return project;
  throw new Refusal("Only a task in a project can be shipped. Use this in its thread; `/project add` makes a project.");
}

export async function requireChange(services: Services, session: Session): Promise<Change> {
  const change = await findChange(services, session);
  if (!change?.size.files) throw new Refusal(NOTHING);
  return change;
}

export function hasPassed({ check }: Project, change: Change): boolean {
  return !check || checkOf(change)?.state === "passed";
}

export function requirePassed(project: Project, change: Change): void {
  if (hasPassed(project, change)) return;
  const state = checkOf(change)?.state;
  if (state === "running") throw new Refusal("The check is still running. Try again once it has passed.");
  if (state === "failed") throw new Refusal("The check failed, so this cannot be shipped. Ask the agent to fix it.");
  throw new Refusal("These files have not passed the check. Tap Run check on the card first.");
}

/** Gives the change if its files are still those that the card showed, and fit to ship. */
export async function admit(host: HostContext, session: Session, project: Project, shownTree: string): Promise<Change> {
  const shown = await findChange(host, session);
  if (session.worktree && (await sessionsAtWork(host, session.worktree)).length > 0)
    throw new Refusal("A turn is running in this worktree. Wait for it, or `/stop` it, and try again.");
  if (!shown || shown.discarded?.state === "removed") throw new Refusal(NOTHING);
  if (shown.moving) throw new Refusal("An undo or a redo is not finished. Finish it, and try again.");

  const change = (await recordChange(host, session)) ?? shown;
  const hasMoved = change.tree !== shown.tree || change.from !== shown.from;
  if (!hasMoved && change.size.files === 0) throw new Refusal(NOTHING);
  if (hasMoved || !change.tree.startsWith(shownTree)) {
    await showCard(host, session);
    checkInBackground(host, session);
    throw new Refusal("The files have changed since that card, so nothing was shipped. Look at the new card.");
  }
  requirePassed(project, change);
  await refuseIfMarked(await Git.open(host.settings, change.worktree.repository), change.tree);
  return change;
}
