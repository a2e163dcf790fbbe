import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { quote } from "../../base/text.ts";
import { DISCORD_ADDRESS } from "../../domain/addresses.ts";
import { KEPT_DAYS } from "../../domain/kept-work.ts";
import { hasUnpushed, isOpen, type OpenedPullRequest, type PullRequest } from "../../domain/pull-request.ts";
import { discardedRefOf } from "../changes/discard.ts";
import type { TaskHost } from "../context.ts";
import { TASK_ENDINGS } from "../contract.ts";
import { recordMerge } from "../merges/records.ts";
import { agentNameOf } from "../shipping/commit-message.ts";
import { placeOf } from "./dispatch.ts";
import { linkOf, withPull } from "./records.ts";

/** After a merge. Each part is harmless when repeated, and the record goes last. */
export async function endTask(host: TaskHost, pull: OpenedPullRequest): Promise<void> {
  const { settings, store, sessions, bus, clock, log } = host;
  const { project, sessionKey, place, askedBy, title, mergedBy, opened } = pull;
  const id = idFrom("merged", pull.branch);
  const by = mergedBy ?? pull.openedBy;
  const commit = opened.status.mergeCommit ?? opened.status.head;
  const merged = {
    branch: pull.base,
    commit,
    subject: title,
    by,
    pullRequest: { number: opened.number, url: opened.url, isMergedOnForge: !mergedBy },
  };
  const task = await host.tasks.get(pull.id);
  if (!task.merged?.pullRequest) {
    if (!task.removed && hasUnpushed(pull, task)) await tellOfUnpushed(host, pull);
    await recordMerge(host, pull.id, pull, merged);
  }
  try {
    await TASK_ENDINGS.at(bus, DISCORD_ADDRESS).end({ id, sessionKey, by, place });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return log.warn({ err: error, session: sessionKey }, "A merged task could not be ended yet.");
  }
  await store.shipments.save({
    ...{ id, how: mergedBy ? "pr-merge" : "pr-merged-on-forge", project, sessionKey, place, approver: by, askedBy },
    ...{ commit, subject: title, isMerged: true, at: clock.now() },
    agent: agentNameOf(settings, await sessions.get(sessionKey)),
  });
  bus.publish("lifecycle", { type: "shipped", sessionKey, shipId: id });
  await withPull(host, pull.id, () => store.pullRequests.remove(pull.id));
}

async function tellOfUnpushed(host: TaskHost, pull: OpenedPullRequest): Promise<void> {
  const kept = `It is kept for ${KEPT_DAYS} days, as ${quote(discardedRefOf(pull.id))} in the project's repository.`;
  const text = `⚠️ What was not pushed is no part of ${linkOf(pull)}. ${kept}`;
  await host.poster.post(`pull-request/${pull.branch}/unpushed`, await placeOf(host, pull), { kind: "notice", text });
}

/** Stops following it. The forge is left as it is. */
export function forget(host: TaskHost, { id, branch }: PullRequest, why: string): Promise<void> {
  return withPull(host, id, async (pull) => {
    if (pull?.branch !== branch) return;
    if (isOpen(pull)) {
      const text = `Bobbin no longer follows ${linkOf(pull)}, as ${why}. Close it on the forge if it is not wanted.`;
      await host.poster.post(`pull-request/${branch}/left`, await placeOf(host, pull), { kind: "notice", text });
    }
    await host.store.pullRequests.remove(id);
    host.reconcilers.task.soon(id);
  });
}
