import { Refusal } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { handToAgent } from "../changes/fixes.ts";
import { changeIdOf } from "../changes/records.ts";
import type { Project } from "../domain/project.ts";
import type { Ship, ShipOutcome } from "../domain/ship.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { findProject } from "../projects/registry.ts";
import { agentNameOf } from "./commit-message.ts";
import { conflictProblem, movedTo, namedFiles } from "./conflicts.ts";
import { moveToNewBase } from "./new-base.ts";
import type { ShipJob } from "./way.ts";

/** An outcome that was reached on top of the latest base. */
type Tried = Extract<ShipOutcome, { on: unknown }>;

/** Moves the worktree on, and tells the thread and the agent. Each part is harmless when repeated. */
export async function settle(host: HostContext, job: ShipJob, outcome: ShipOutcome, failed: string): Promise<void> {
  const { id, place, approver, worktree, project } = job.ship;
  const tell = (step: string, text: string, ping?: string): Promise<void> =>
    host.poster.post(`ship/${id}/${step}`, place, { kind: "notice", text, ping });
  if (outcome.kind === "refused") return tell("end", `⚠️ ${failed}. ${outcome.reason} <@${approver.id}>`, approver.id);
  if (outcome.kind === "merged" || outcome.kind === "sent") await record(host, job, outcome);
  if (outcome.kind === "sent") return tell("end", outcome.notice);

  const problem = problemOf(outcome, await findProject(host, project));
  await tell("end", noticeOf(job.ship, outcome, failed, problem !== undefined));
  if (outcome.kind === "merged" || outcome.kind === "already-there")
    await host.store.ships.removeMessage(changeIdOf(worktree));
  try {
    await moveToNewBase(host, job, outcome.kind === "merged" ? outcome.commit : outcome.on.base, outcome.on.tree);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return tell("stuck", `⚠️ The worktree could not move to the new base. ${error.message} Mend that, and ship again.`);
  }
  if (problem) await handToAgent(host, job.session, { id: `ship/${id}`, text: problem, payer: approver.id, place });
  else await leaveNote(host, job, outcome);
}

async function record(
  { settings, store, bus, clock }: HostContext,
  { ship, session }: ShipJob,
  { kind, commit }: Extract<ShipOutcome, { commit: string }>,
): Promise<void> {
  const { id, how, project, sessionKey, place, approver, askedBy } = ship;
  await store.ships.saveShipment({
    ...{ id, how, project, sessionKey, place, approver, askedBy, commit, subject: subjectOf(ship) },
    ...{ agent: agentNameOf(settings, session), isMerged: kind === "merged", at: clock.now() },
  });
  bus.publish("lifecycle", { type: "shipped", sessionKey, shipId: id });
}

/** The agent reads it with its next message. */
async function leaveNote({ records }: HostContext, { session }: ShipJob, { kind, on }: Tried): Promise<void> {
  const fate = kind === "check-failed" ? "are on top, uncommitted, and fail the check there" : "are part of it";
  const note = `[Bobbin has moved this worktree to the latest ${quote(on.branch)}. Your changes so far ${fate}.]`;
  await records.update(session.key, ({ notes = [] }) => ({ notes: notes.at(-1) === note ? notes : [...notes, note] }));
}

const subjectOf = ({ message }: Ship): string => message.split("\n", 1)[0] ?? "";

function noticeOf(ship: Ship, outcome: Tried, failed: string, goesToAgent: boolean): string {
  const branch = quote(outcome.on.branch, 60);
  const next = goesToAgent ? "It goes back to the agent." : "Tell the agent what to try.";
  switch (outcome.kind) {
    case "merged":
      return [
        `🚢 **Merged** into ${branch} as ${quote(outcome.commit.slice(0, 7))}`,
        `-# ${quote(subjectOf(ship), 80)}`,
        `-# Approved by <@${ship.approver.id}>`,
      ].join("\n");
    case "already-there":
      return `${branch} already has this change, so no commit was made.`;
    case "conflict":
      return `🔀 ${failed}: it conflicts with the latest ${branch} in ${namedFiles(outcome.paths)}. ${next}`;
    case "check-failed":
      return `❌ ${failed}: the check fails on top of the latest ${branch}. ${next}\n-# ${outcome.summary}`;
  }
}

/** What the agent is asked to do, if anything. */
function problemOf(outcome: Tried, project: Project | undefined): string | undefined {
  const { branch } = outcome.on;
  if (outcome.kind === "conflict") return conflictProblem(branch, outcome.report);
  if (outcome.kind !== "check-failed" || !project?.check || project.fixAttempts === 0) return undefined;
  return [
    `Fix the check that failed on the latest ${quote(branch)}`,
    `[${movedTo(branch)} It ran ${quote(project.check)} on those files in a fresh checkout: ${outcome.summary}]`,
    outcome.output,
  ].join("\n");
}
