import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { forgeSettingsOf } from "../../config/forge.ts";
import { workerAddress } from "../../domain/addresses.ts";
import type { Change } from "../../domain/change.ts";
import { isCiFile } from "../../domain/path-kinds.ts";
import { openQuestionsOf, proofOf } from "../../domain/proof.ts";
import { hasUnpushed, isOpen, type PullRequest } from "../../domain/pull-request.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import { Git } from "../../workspace/git/git.ts";
import type { TaskHost } from "../context.ts";
import { shownTreeOf, TASKS } from "../contract.ts";
import { refreshProof } from "../proofs/refresh.ts";
import { hasPassed, requireConsent } from "../shipping/admission.ts";
import { placeOf } from "./dispatch.ts";
import { projectOfPull, updatePull } from "./records.ts";

/** Whether all that the branch lacks was done in turns that the forge caused. */
function isOnlyFixes({ shared, fixTurns }: PullRequest, { from, steps, applied }: Change): boolean {
  const done = steps.slice(0, applied);
  const start = done.findLastIndex(({ before }) => before === shared.tree);
  return (
    from === shared.from && start >= 0 && done.slice(start).every(({ turn }) => turn && fixTurns.includes(turn.id))
  );
}

/** Ships a fix in the name of the approver who opened the pull request. Each tree is tried once. */
export async function pushIfAllowed(host: TaskHost, pull: PullRequest): Promise<void> {
  const { settings, store, bus, poster, worker } = host;
  if (!isOpen(pull) || pull.outage || !forgeSettingsOf(settings, { id: pull.project })?.autoPush) return;
  const change = await store.tasks.find(pull.id);
  if (!change || whyNotNow(change, "task.ship") || !hasUnpushed(pull, change) || change.tree === pull.autoPushTree)
    return;
  if (!isOnlyFixes(pull, change) || !hasPassed(await projectOfPull(host, pull), change)) return;

  const proven = await refreshProof(host, change);
  const proof = proofOf(proven);
  // Each answer leads to another poll.
  if (openQuestionsOf(proof).length > 0) return;

  const [cause, place] = [`auto-push/${pull.id}/${change.tree}`, await placeOf(host, pull)];
  const git = await Git.open(settings, pull.worktree.repository);
  const paths = await git.run(["diff-tree", "-r", "-z", "--name-only", "--no-renames", pull.shared.tree, change.tree]);
  const ciFile = paths.split("\0").find(isCiFile);
  try {
    if (ciFile) throw new Refusal(`It changes ${quote(ciFile, 100)}, which CI runs. An approver can tap Update PR.`);
    requireConsent(proven, undefined);
    if (proof?.withoutFix?.state === "passed")
      throw new Refusal("The new tests pass without the fix. An approver can tap Update PR.");
    const fix = change.steps[change.applied - 1]?.turn?.title;
    const request = { key: pull.sessionKey, how: "pr", cause, place, approver: pull.openedBy, isAutomatic: true };
    await TASKS.at(bus, workerAddress(worker)).ship({
      ...request,
      shownTree: shownTreeOf(change),
      message: fix || "Fix",
    });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await poster.post(cause, place, { kind: "notice", text: `✋ The fix is not pushed. ${error.message}` });
    await host.tasks.report(pull.id, { type: "card-wanted" });
  }
  await updatePull(host, pull.id, () => ({ autoPushTree: change.tree }));
}
