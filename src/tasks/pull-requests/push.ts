import { Refusal } from "../../base/errors.ts";
import { count, oneLine, quote } from "../../base/text.ts";
import { closingOnly } from "../../domain/issue-references.ts";
import type { Project } from "../../domain/project.ts";
import { openQuestionsOf, proofOf } from "../../domain/proof.ts";
import type { OpenedPullRequest, PullRequest, PullStatus } from "../../domain/pull-request.ts";
import { baseNameOf } from "../../domain/session.ts";
import type { Ship, ShipOutcome } from "../../domain/ship.ts";
import { Git } from "../../workspace/git/git.ts";
import { mergeTrees } from "../../workspace/git/merge-trees.ts";
import { isReachable } from "../../workspace/git/worktree-base.ts";
import { handToAgent } from "../agent-mail.ts";
import type { TaskHost } from "../context.ts";
import type { Forge, Pull } from "../forges/forge.ts";
import { type Base, networkGit } from "../projects/repository.ts";
import { pushCommit } from "../shipping/base-branch.ts";
import { commitToShip } from "../shipping/commit.ts";
import { withTrailer } from "../shipping/commit-message.ts";
import type { ShipJob } from "../shipping/method.ts";
import { checkCommit } from "../shipping/trial-checkout.ts";
import { branchFor, fetchItsBase, fetchTip, treeOf } from "./branch.ts";
import { resolveConflicts } from "./catch-up.ts";
import { inert, receiptOf, withReceipt } from "./receipt.ts";
import { forgeOf, linkOf, shortCommit, withPull } from "./records.ts";
import { findForgotten } from "./restored.ts";

const TITLE_CHARS = 200;

interface Push {
  host: TaskHost;
  job: ShipJob;
  project: Project;
  pull: PullRequest;
}

const statusAt = (head: string): PullStatus => ({
  ...{ state: "open", head, hasConflict: false },
  ...{ checks: { passed: 0, pending: 0, failed: [] }, approvedBy: [], changesRequestedBy: [] },
});

const openedAs = ({ number, url, head }: Pull): OpenedPullRequest["opened"] => ({
  number,
  url,
  status: statusAt(head),
});

const titleOf = ({ message }: Ship): string => oneLine(message.split("\n", 1)[0] ?? "", TITLE_CHARS);

/** Only an issue that the asker named is closed, and only by words that an approver submitted. */
const closableBy = ({ ship, task }: ShipJob): number[] | undefined => (ship.isAutomatic ? undefined : task.issues);

/**
 * The branch's name is stored before anything leaves, and each attempt looks at the forge and the branch first: neither
 * a crash nor a lost reply makes a second commit or a second pull request.
 */
export async function pushAndOpen(host: TaskHost, job: ShipJob, project: Project): Promise<ShipOutcome> {
  const { store, clock } = host;
  const { ship, session } = job;
  const forge = await forgeOf(host, project);
  const { id } = job.task;
  return withPull(host, id, async (known): Promise<ShipOutcome> => {
    let pull = known && known.opened?.status.state !== "closed" ? known : await begin(host, forge, job, project);
    if (!pull.opened) pull = await takeOver(host, project, pull, job);
    const push = { host, job, project, pull };
    let found = await (pull.opened ? forge.readPull(pull.opened.number) : forge.findPull(pull.branch, pull.base));
    if (found && found.state !== "open") {
      // The next poll tells the thread.
      const opened = pull.opened ?? openedAs(found);
      await store.pullRequests.save({ ...pull, opened, activeAt: clock.now() });
      throw new Refusal(`${linkOf({ ...pull, opened })} has been ${found.state} meanwhile. Wait for the new card.`);
    }

    const { commit, tree } = await pushChange(push);
    pull = { ...pull, shared: { from: ship.from, tree: ship.tree }, incoming: undefined, fixTurns: [] };
    await store.pullRequests.save(pull);
    const receipt = await receiptOf(host, pull, { project, session, tree, change: job.task });
    let warning = "";
    if (found) warning = await renewReceipt(forge, found, receipt);
    else found = await open(forge, pull, job, receipt);

    const status = pull.opened?.status.head === commit ? pull.opened.status : statusAt(commit);
    const opened = { number: found.number, url: found.url, status };
    const wakes = ship.isAutomatic ? pull.wakes : { ...pull.wakes, remarks: 0 };
    const unprovenTree = openQuestionsOf(proofOf(job.task)).length > 0 ? tree : undefined;
    await store.pullRequests.save({ ...pull, opened, wakes, unprovenTree, activeAt: clock.now() });
    await host.tasks.report(id, { type: "message-typed" });
    return { kind: "sent", commit, notice: noticeOf({ ...pull, opened }, ship) + warning };
  }).finally(() => host.reconcilers.pullRequest.soon(id));
}

async function begin(
  host: TaskHost,
  forge: Forge,
  { ship, task, signal }: ShipJob,
  project: Project,
): Promise<PullRequest> {
  const { settings, store, clock } = host;
  const { id, worker, worktree } = task;
  const { sessionKey, place, askedBy, from } = ship;
  const title = titleOf(ship);
  const base = await fetchItsBase(host, project, undefined, signal);
  const shared = { from, tree: await treeOf(await Git.open(settings, worktree.repository), from) };
  const knownRestore = await store.restoring.lastRestoreAt();
  const forgotten = knownRestore === undefined ? undefined : await findForgotten(host, forge, project, id, base);
  const pull: PullRequest = {
    ...{ id, worker, project: project.id, sessionKey, worktree, place, askedBy, openedBy: ship.approver, title },
    ...{ branch: branchFor(title, id, ship.id), base: base.branch, shared, activeAt: clock.now(), knownRestore },
    ...{ handled: [], held: [], wakes: { commits: [], remarks: 0 }, fixTurns: [] },
    ...(forgotten
      ? { branch: forgotten.branch, opened: openedAs(forgotten), isBehind: true }
      : { openingShip: ship.id }),
  };
  await store.pullRequests.save(pull);
  return pull;
}

/** After a try that failed, only what was confirmed this time counts. A branch that has been pushed keeps its name. */
async function takeOver(
  host: TaskHost,
  project: Project,
  earlier: PullRequest,
  { ship, signal }: ShipJob,
): Promise<PullRequest> {
  if (earlier.openingShip === ship.id) return earlier;
  const title = titleOf(ship);
  const branch = (await fetchTip(host, project, earlier, signal))
    ? earlier.branch
    : branchFor(title, earlier.id, ship.id);
  const pull = { ...earlier, title, branch, openedBy: ship.approver, openingShip: ship.id, activeAt: host.clock.now() };
  await host.store.pullRequests.save(pull);
  return pull;
}

/** Puts one commit on the branch, unless that has the change already. Returns its tip. */
async function pushChange(push: Push): Promise<{ commit: string; tree: string }> {
  const { host, job, project, pull } = push;
  const { ship, session } = job;
  const git = await Git.open(host.settings, job.task.worktree.repository);
  const base = await fetchItsBase(host, project, pull.base, job.signal);
  const tip = await fetchTip(host, project, pull, job.signal);
  const hasFrom = tip !== undefined && (await isReachable(git, ship.from, [tip]));
  if (!hasFrom && !(await isReachable(git, ship.from, [base.commit]))) {
    const name = quote(`${base.remote}/${base.branch}`);
    throw new Refusal(`The change stands on commits that ${name} lacks. Push those, or tap Update.`);
  }
  if (!tip) await refuseIfThere(git, ship, base);
  const tree = tip ? await combine(push, git, tip) : ship.tree;
  if (hasFrom && tree === (await treeOf(git, tip))) return { commit: tip, tree };

  const parents = [...(tip ? [tip] : []), ...(hasFrom ? [] : [ship.from])];
  const message = withTrailer(host.settings, session, job.task, closingOnly(ship.message, closableBy(job)));
  const commit = await commitToShip(host, project, job, { tree, parents, message });
  if (tree !== ship.tree) await requirePassing(push, commit);
  job.signal.throwIfAborted();
  await job.save({ candidate: { commit, on: { branch: pull.branch, base: tip ?? ship.from, tree } } });
  await pushCommit(
    await networkGit(host, project, job.signal),
    { remote: base.remote, branch: pull.branch, tip },
    commit,
  );
  return { commit, tree };
}

async function refuseIfThere(git: Git, ship: Ship, base: Base): Promise<void> {
  if (base.commit === ship.from) return;
  const { tree, conflict } = await mergeTrees(git, ship.from, ship.tree, base.commit);
  if (!conflict && tree === (await treeOf(git, base.commit)))
    throw new Refusal(`${quote(base.branch, 60)} already has this change. Discard the task, or ask for more.`);
}

/** The change together with what people have pushed to the branch. */
async function combine(push: Push, git: Git, tip: string): Promise<string> {
  const { tree, conflict } = await mergeTrees(git, push.pull.shared.tree, push.job.ship.tree, tip);
  if (!conflict) return tree;
  await handBack(push, resolveConflicts("the commits that people pushed"));
  const [first = "", ...more] = conflict.paths;
  const where = quote(first, 80) + (more.length > 0 ? ` and ${count(more.length, "other file")}` : "");
  throw new Refusal(`It conflicts with what was pushed to the branch, in ${where}. It goes back to the agent.`);
}

async function requirePassing(push: Push, commit: string): Promise<void> {
  const { host, job, project } = push;
  const base = { branch: baseNameOf(job.task.worktree), commit: job.ship.from };
  const { failure } = await checkCommit(host, { ...job, project }, commit, base);
  if (!failure) return;
  const problem = "The check fails together with what was pushed to the branch.";
  if (project.fixAttempts === 0) throw new Refusal(`${problem} Tell the agent what to try.`);
  await handBack(push, `Fix the check that fails with the commits that people pushed\n${failure.output}`);
  throw new Refusal(`${problem} It goes back to the agent.`);
}

/** That turn starts by bringing the branch's commits into the worktree. */
function handBack({ host, job: { ship, session } }: Push, text: string): Promise<void> {
  return handToAgent(host, session, {
    id: `conflict/${ship.id}`,
    purpose: "resolve-branch",
    text,
    payer: ship.approver.id,
    place: ship.place,
  });
}

async function open(forge: Forge, { branch, base, title }: PullRequest, job: ShipJob, receipt: string): Promise<Pull> {
  const closes = closableBy(job);
  const body = withReceipt(inert(job.ship.message.split("\n").slice(1).join("\n"), closes), receipt);
  try {
    return await forge.openPull({ branch, base, title: inert(title, closes), body });
  } catch (error) {
    // Only the reply may have been lost.
    const found = error instanceof Refusal && (await forge.findPull(branch, base));
    if (found) return found;
    throw error;
  }
}

/** The push has happened, so a failure is only a line under its notice. */
async function renewReceipt(forge: Forge, { number, body }: Pull, receipt: string): Promise<string> {
  try {
    await forge.setBody(number, withReceipt(body, receipt));
    return "";
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return `\n⚠️ Its receipt is still that of the push before. ${error.message}`;
  }
}

function noticeOf(pull: OpenedPullRequest, ship: Ship): string {
  const isNew = pull.openingShip === ship.id;
  const commit = shortCommit(pull.opened.status.head);
  return [
    isNew ? `📬 **Opened** pull request ${linkOf(pull)}` : `⬆️ **Pushed** ${commit} to ${linkOf(pull)}`,
    `-# ${quote(ship.message.split("\n", 1)[0] ?? "", 80)}`,
    ship.isAutomatic ? "-# By `autoPush`" : `-# Approved by <@${ship.approver.id}>`,
  ].join("\n");
}
