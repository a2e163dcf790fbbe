import { Refusal } from "../base/errors.ts";
import { count, oneLine, quote } from "../base/text.ts";
import { handToAgent } from "../changes/fixes.ts";
import { changeIdOf } from "../changes/records.ts";
import type { Project } from "../domain/project.ts";
import type { OpenedPullRequest, PullRequest, PullStatus } from "../domain/pull-request.ts";
import type { Ship, ShipOutcome } from "../domain/ship.ts";
import type { Forge, Pull } from "../forges/forge.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { networkGit } from "../projects/repository.ts";
import { requireChange } from "../shipping/admission.ts";
import { pushCommit } from "../shipping/base-branch.ts";
import { withTrailer } from "../shipping/commit-message.ts";
import { checkCommit } from "../shipping/trial-checkout.ts";
import type { ShipJob } from "../shipping/way.ts";
import { Git } from "../workspace/git/git.ts";
import { commitTree, mergeTrees } from "../workspace/git/merge-trees.ts";
import { isReachable } from "../workspace/git/worktree-base.ts";
import { isAutoPush } from "./auto-push.ts";
import { branchFor, fetchItsBase, fetchTip, treeOf } from "./branch.ts";
import { CONFLICT_MAIL, resolveConflicts } from "./catch-up.ts";
import { closingNothing, inert, receiptOf, withReceipt } from "./receipt.ts";
import { forgeOf, linkOf, sharedBy, shortCommit, withPull } from "./records.ts";

const TITLE_CHARS = 200;

interface Push {
  host: HostContext;
  job: ShipJob;
  project: Project;
  pull: PullRequest;
}

const statusAt = (head: string): PullStatus => ({
  ...{ state: "open", head, hasConflict: false },
  ...{ checks: { passed: 0, pending: 0, failed: [] }, approvedBy: [], changesRequestedBy: [] },
});

/**
 * The branch's name is stored before anything leaves, and each attempt looks at the forge and the branch first: neither
 * a crash nor a lost reply makes a second commit or a second pull request.
 */
export async function pushAndOpen(host: HostContext, job: ShipJob, project: Project): Promise<ShipOutcome> {
  const { store, clock } = host;
  const { ship, session } = job;
  const forge = await forgeOf(host, project);
  const id = changeIdOf(ship.worktree);
  return withPull(host, id, async (known): Promise<ShipOutcome> => {
    let pull = known && known.opened?.status.state !== "closed" ? known : await begin(host, ship, project);
    const push = { host, job, project, pull };
    let found = await (pull.opened ? forge.readPull(pull.opened.number) : forge.findPull(pull.branch, pull.base));
    if (found && found.state !== "open") {
      // The next look at it tells the thread.
      const opened = pull.opened ?? { number: found.number, url: found.url, status: statusAt(found.head) };
      await store.pullRequests.save({ ...pull, opened, activeAt: clock.now() });
      throw new Refusal(`${linkOf({ ...pull, opened })} has been ${found.state} meanwhile. Wait for the new card.`);
    }

    const { commit, tree } = await pushChange(push);
    pull = { ...pull, shared: { from: ship.from, tree: ship.tree }, move: undefined, fixTurns: [] };
    await store.pullRequests.save(pull);
    const receipt = await receiptOf(host, pull, { project, session, tree, change: await requireChange(host, session) });
    let warning = "";
    if (found) warning = await renewReceipt(forge, found, receipt);
    else found = await open(forge, pull, ship, receipt);

    const status = pull.opened?.status.head === commit ? pull.opened.status : statusAt(commit);
    const opened = { number: found.number, url: found.url, status };
    const wakes = isAutoPush(ship) ? pull.wakes : { ...pull.wakes, remarks: 0 };
    const isNew = !pull.opened || pull.branch === branchFor(pull.title, ship.id);
    await store.pullRequests.save({ ...pull, opened, wakes, activeAt: clock.now() });
    await store.ships.removeMessage(pull.id);
    return { kind: "sent", commit, notice: noticeOf({ ...pull, opened }, ship, isNew) + warning };
  }).finally(() => sharedBy(host).lookSoon?.(id));
}

async function begin(host: HostContext, ship: Ship, project: Project): Promise<PullRequest> {
  const { worker, sessionKey, worktree, place, askedBy, from } = ship;
  const title = oneLine(ship.message.split("\n", 1)[0] ?? "", TITLE_CHARS);
  const { branch: base } = await fetchItsBase(host, project);
  const shared = { from, tree: await treeOf(await Git.open(host.settings, worktree.repository), from) };
  const pull: PullRequest = {
    ...{ id: changeIdOf(worktree), worker, project: project.id, sessionKey, worktree, place, askedBy },
    ...{ openedBy: ship.approver, title, branch: branchFor(title, ship.id), base, shared, activeAt: host.clock.now() },
    ...{ handled: [], held: [], wakes: { commits: [], remarks: 0 }, fixTurns: [] },
  };
  await host.store.pullRequests.save(pull);
  return pull;
}

/** Puts one commit on the branch, unless that has the change already. Gives its tip. */
async function pushChange(push: Push): Promise<{ commit: string; tree: string }> {
  const { host, job, project, pull } = push;
  const { ship, session } = job;
  const author = { GIT_AUTHOR_NAME: ship.author.name, GIT_AUTHOR_EMAIL: ship.author.email };
  const git = await Git.open(host.settings, ship.worktree.repository, author);
  const base = await fetchItsBase(host, project, pull.base);
  const tip = await fetchTip(host, project, pull);
  const hasFrom = tip !== undefined && (await isReachable(git, ship.from, [tip]));
  if (!hasFrom && !(await isReachable(git, ship.from, [base.commit]))) {
    const name = quote(`${base.remote}/${base.branch}`);
    throw new Refusal(`The change stands on commits that ${name} lacks. Push those, or have it rebased on ${name}.`);
  }
  const tree = tip ? await combine(push, git, tip) : ship.tree;
  if (hasFrom && tree === (await treeOf(git, tip))) return { commit: tip, tree };

  const parents = [...(tip ? [tip] : []), ...(hasFrom ? [] : [ship.from])];
  const commit = await commitTree(
    git,
    tree,
    parents,
    withTrailer(host.settings, session, closingNothing(ship.message)),
  );
  if (tree !== ship.tree) await requirePassing(push, commit);
  job.signal.throwIfAborted();
  await job.save({ candidate: { commit, on: { branch: pull.branch, base: tip ?? ship.from, tree } } });
  await pushCommit(await networkGit(host, project), base.remote, pull.branch, commit);
  return { commit, tree };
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
  const failure = await checkCommit(host, { ...job, project }, commit);
  if (!failure) return;
  const problem = "The check fails together with what was pushed to the branch.";
  if (project.fixAttempts === 0) throw new Refusal(`${problem} Tell the agent what to try.`);
  const output = `[The end of its output]\n${failure.output.trim() || "(none)"}`;
  await handBack(push, `Fix the check that fails with the commits that people pushed\n${output}`);
  throw new Refusal(`${problem} It goes back to the agent.`);
}

/** That turn starts by bringing the branch's commits into the worktree. */
function handBack({ host, job: { ship, session } }: Push, text: string): Promise<void> {
  return handToAgent(host, session, { id: CONFLICT_MAIL + ship.id, text, payer: ship.approver.id, place: ship.place });
}

async function open(forge: Forge, { branch, base, title }: PullRequest, ship: Ship, receipt: string): Promise<Pull> {
  const body = withReceipt(inert(ship.message.split("\n").slice(1).join("\n")), receipt);
  try {
    return await forge.openPull({ branch, base, title: inert(title), body });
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

function noticeOf(pull: OpenedPullRequest, ship: Ship, isNew: boolean): string {
  const commit = shortCommit(pull.opened.status.head);
  return [
    isNew ? `📬 **Opened** pull request ${linkOf(pull)}` : `⬆️ **Pushed** ${commit} to ${linkOf(pull)}`,
    `-# ${quote(ship.message.split("\n", 1)[0] ?? "", 80)}`,
    isAutoPush(ship) ? "-# By `autoPush`" : `-# Approved by <@${ship.approver.id}>`,
  ].join("\n");
}
