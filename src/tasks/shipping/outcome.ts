import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Project } from "../../domain/project.ts";
import type { Ship, ShipOutcome } from "../../domain/ship.ts";
import { postCard } from "../../transport/cards.ts";
import { exists } from "../../workspace/files/files.ts";
import { Git } from "../../workspace/git/git.ts";
import { mergeTrees } from "../../workspace/git/merge-trees.ts";
import { handToAgent, leaveNote } from "../agent-mail.ts";
import { conflictProblem, movedTo, namedFiles } from "../changes/conflicts.ts";
import { finishMove, moveWorktree } from "../changes/move.ts";
import { takeSnapshot } from "../changes/snapshots.ts";
import { oldFailuresNote } from "../checks/blame.ts";
import type { TaskHost } from "../context.ts";
import { mergedCard } from "../merges/card.ts";
import { recordMerge } from "../merges/records.ts";
import { findProject } from "../projects/registry.ts";
import { agentNameOf } from "./commit-message.ts";
import type { ShipJob } from "./method.ts";

/** The change was put on the latest base, and its worktree follows. */
type Combined = Extract<ShipOutcome, { on: unknown }>;

const subjectOf = ({ message }: Ship): string => message.split("\n", 1)[0] ?? "";

/** Does all that follows from a ship's outcome. Each part is harmless when repeated. */
export async function settle(host: TaskHost, job: ShipJob, outcome: ShipOutcome, failed: string): Promise<void> {
  const { id, place, approver, project } = job.ship;
  const { tasks, poster } = host;
  const tell = (text: string): Promise<void> => poster.post(`ship/${id}/end`, place, { kind: "notice", text });
  const refuse = (reason: string): Promise<unknown> =>
    tasks.report(job.task.id, { type: "ship-refused", reason: `⚠️ ${reason}`, toPing: approver.id });
  if (outcome.kind === "refused") return void (await refuse(`${failed}. ${outcome.reason}`));
  if (outcome.kind === "merged" || outcome.kind === "sent") await saveShipment(host, job, outcome);
  if (outcome.kind === "sent") return tell(outcome.notice);

  const { branch } = outcome.on;
  const commit = outcome.kind === "merged" ? outcome.commit : undefined;
  const isOnBase = outcome.kind === "merged" || outcome.kind === "already-there";
  const landed = `It is on ${quote(branch, 60)}${commit ? ` as ${quote(commit.slice(0, 7))}` : " already"}`;
  const problem = problemOf(outcome, await findProject(host, project));
  if (!isOnBase) await tell(noticeOf(outcome, failed, problem !== undefined));
  try {
    await moveToNewBase(host, job, commit ?? outcome.on.base, outcome.on.tree);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const stuck = `The worktree could not move to the new base. ${error.message} Mend that, and ship again.`;
    return void (await refuse(isOnBase ? `${landed}. ${stuck}` : stuck));
  }

  if (problem)
    return handToAgent(host, job.session, {
      id: `ship/${id}`,
      text: problem,
      payer: approver.id,
      place,
      purpose: "resolve-update",
    });
  const fate = isOnBase ? "are part of it" : "are on top, uncommitted, and fail the check there";
  await leaveNote(
    host,
    job.session.key,
    `[Bobbin has moved this worktree to the latest ${quote(branch)}. Your changes so far ${fate}.]`,
  );
  if (!isOnBase) return void (await refuse(`${failed}: the check fails on top of the latest ${quote(branch, 60)}.`));
  const merged = { branch, commit, subject: subjectOf(job.ship), by: approver, remark: job.ship.candidate?.remark };
  const merge = await recordMerge(host, job.task.id, job.ship, merged);
  if ((await tasks.get(job.task.id)).size.files === 0) return;
  const card = mergedCard(merged, merge, ["-# What was edited since the card is still here."]);
  await postCard(poster, place, { key: merge?.card.key ?? `ship/${id}`, ...card });
}

/** What was edited since the card is kept on top. */
export async function moveToNewBase(
  host: TaskHost,
  { ship, session }: ShipJob,
  base: string,
  tree: string,
): Promise<void> {
  const task = await finishMove(host, session);
  if (task.movedFor === ship.id || !(await exists(task.worktree.path))) return;
  const { tree: before } = await takeSnapshot(host, task);
  const git = await Git.open(host.settings, task.worktree.repository);
  const after = before === ship.tree ? tree : (await mergeTrees(git, ship.tree, before, tree)).tree;
  await moveWorktree(host, session, { cause: ship.id, before, after, base });
}

async function saveShipment(
  { settings, store, bus, clock }: TaskHost,
  { ship, session }: ShipJob,
  { kind, commit }: Extract<ShipOutcome, { commit: string }>,
): Promise<void> {
  const { id, how, project, sessionKey, place, approver, askedBy } = ship;
  await store.shipments.save({
    ...{ id, how, project, sessionKey, place, approver, askedBy, commit, subject: subjectOf(ship) },
    ...{
      agent: agentNameOf(settings, session),
      isMerged: kind === "merged",
      remark: ship.candidate?.remark,
      at: clock.now(),
    },
  });
  bus.publish("lifecycle", { type: "shipped", sessionKey, shipId: id });
}

function noticeOf(
  outcome: Extract<Combined, { kind: "conflict" | "check-failed" }>,
  failed: string,
  goesToAgent: boolean,
): string {
  const branch = quote(outcome.on.branch, 60);
  if (outcome.kind === "check-failed" && outcome.redBase?.explainsAll)
    return `❌ ${failed}: the check is already failing on the latest ${branch}.\n-# ${outcome.summary}`;
  const next = goesToAgent ? "It goes back to the agent." : "Tell the agent what to try.";
  return outcome.kind === "conflict"
    ? `🔀 ${failed}: it conflicts with the latest ${branch} in ${namedFiles(outcome.paths)}. ${next}`
    : `❌ ${failed}: the check fails on top of the latest ${branch}. ${next}\n-# ${outcome.summary}`;
}

/** What the agent is asked to do, if anything. */
function problemOf(outcome: Combined, project: Project | undefined): string | undefined {
  const { branch } = outcome.on;
  if (outcome.kind === "conflict") return conflictProblem(branch, outcome.report);
  if (outcome.kind !== "check-failed" || !project?.check || project.fixAttempts === 0) return undefined;
  if (outcome.redBase?.explainsAll) return undefined;
  return [
    `Fix the check that failed on the latest ${quote(branch)}`,
    `[${movedTo(branch)} It ran ${quote(project.check)} on those files in a fresh checkout: ${outcome.summary}]`,
    outcome.output,
    ...oldFailuresNote(outcome.redBase),
  ].join("\n");
}
