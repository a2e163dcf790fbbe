import { count, quote } from "../../base/text.ts";
import type { CardPart } from "../../domain/card.ts";
import { hasUnpushed, MERGE_STATE_TEXTS, type PullStatus, whyNotMergeable } from "../../domain/pull-request.ts";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Task } from "../../domain/task.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import { warningsOf } from "../../domain/warnings.ts";
import type { Services } from "../../transport/services.ts";
import { linkOf, shortCommit } from "./records.ts";

const NAMES_SHOWN = 3;

function namesOf(names: string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => quote(name, 30));
  return shown.join(", ") + (names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "");
}

function checkLines(checks: PullStatus["checks"]): string[] {
  const { passed, pending, failed, cancelled = [], actionRequired = [], areUnreadable } = checks;
  const problems = [
    failed.length > 0 && `❌ Failed: ${namesOf(failed)}`,
    cancelled.length > 0 && `🚫 Cancelled or timed out: ${namesOf(cancelled)}`,
    actionRequired.length > 0 && `✋ Needs action on the forge: ${namesOf(actionRequired)}`,
    areUnreadable && "⚠️ Checks cannot be read. Let the token read Actions.",
  ].filter((line) => typeof line === "string");
  if (problems.length > 0) return problems;
  if (pending > 0) return [`⏳ ${passed} of ${count(passed + pending, "check")} passed`];
  return [passed > 0 ? `✅ ${count(passed, "check")} passed` : "➖ No checks reported"];
}

/** What a task's card says of its pull request. */
export async function pullRequestPart({ store }: Services, change: Task, session: Session): Promise<CardPart> {
  const found = await store.pullRequests.find(change.id);
  if (!found?.opened) return {};
  const pull = { ...found, opened: found.opened };
  const {
    state,
    head,
    checks,
    hasConflict,
    approvedBy,
    changesRequestedBy,
    mergeState = "unknown",
  } = pull.opened.status;
  const title = `**Pull request** ${linkOf(pull)}`;
  if (state !== "open") return { lines: [`${title} · ${state}`] };
  const isAhead = hasUnpushed(pull, change);
  const lines = [
    `${title} · ${shortCommit(head)}`,
    ...checkLines(checks),
    approvedBy.length > 0 && `👍 Approved by ${namesOf(approvedBy)}`,
    changesRequestedBy.length > 0 && `✋ Changes requested by ${namesOf(changesRequestedBy)}`,
    hasConflict && `🔀 Conflicts with ${quote(pull.base, 30)}`,
    !hasConflict && mergeState !== "allowed" && `🔒 ${MERGE_STATE_TEXTS[mergeState]}`,
    pull.queuedHead === head && "🚦 Sent to the merge queue",
    isAhead && "⬆️ The latest changes are not pushed",
    pull.outage?.told && "-# This may be out of date.",
  ].filter((line) => typeof line === "string");
  if (whyNotNow(change, "pull-request.merge")) return { lines };
  const id = sessionIdOf(session.key);
  // Once the worktree is on a newer base, it is a push that ends the conflict.
  if (hasConflict && change.from === pull.shared.from)
    return { lines, buttons: [{ label: "Resolve", action: ["pr", id, "resolve"], style: "primary" }] };
  if (whyNotMergeable(pull.opened.status, isAhead)) return { lines };
  const style = changesRequestedBy.length + warningsOf(change).length === 0 ? "success" : undefined;
  return { lines, buttons: [{ label: "Merge", action: ["pr", id, "merge", head.slice(0, 40)], style }] };
}
