import { count, quote } from "../base/text.ts";
import type { CardButton } from "../domain/card.ts";
import type { Change } from "../domain/change.ts";
import { hasUnpushed, type OpenedPullRequest, type PullStatus } from "../domain/pull-request.ts";
import type { Session } from "../domain/session.ts";
import { sessionIdOf } from "../domain/session-keys.ts";
import { linkOf, shortCommit } from "./records.ts";

const NAMES_SHOWN = 3;

function namesOf(names: string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => quote(name, 30));
  return shown.join(", ") + (names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "");
}

function checksLine({ passed, pending, failed }: PullStatus["checks"]): string {
  if (failed.length > 0) return `❌ Failed: ${namesOf(failed)}`;
  if (pending > 0) return `⏳ ${passed} of ${count(passed + pending, "check")} passed`;
  return passed > 0 ? `✅ ${count(passed, "check")} passed` : "➖ No checks reported";
}

/** What a change's card says of its pull request. */
export function cardAdditions(
  pull: OpenedPullRequest,
  change: Change,
  session: Session,
): { lines: string[]; buttons?: CardButton[] } {
  const { state, head, checks, hasConflict, approvedBy, changesRequestedBy } = pull.opened.status;
  const title = `**Pull request** ${linkOf(pull)}`;
  if (state !== "open") return { lines: [`${title} · ${state}`] };
  const isAhead = hasUnpushed(pull, change);
  const lines = [
    `${title} · ${shortCommit(head)}`,
    checksLine(checks),
    approvedBy.length > 0 && `👍 Approved by ${namesOf(approvedBy)}`,
    changesRequestedBy.length > 0 && `✋ Changes requested by ${namesOf(changesRequestedBy)}`,
    hasConflict && `🔀 Conflicts with ${quote(pull.base, 30)}`,
    isAhead && "⬆️ The latest changes are not pushed",
    pull.outage?.told && "-# This may be out of date.",
  ].filter((line) => typeof line === "string");
  const id = sessionIdOf(session.key);
  // Once the worktree is on a newer base, it is a push that ends the conflict.
  if (hasConflict && change.from === pull.shared.from)
    return { lines, buttons: [{ label: "Resolve", action: ["pr", id, "resolve"], style: "primary" }] };
  if (hasConflict || isAhead || checks.failed.length > 0) return { lines };
  const style = checks.pending + changesRequestedBy.length === 0 ? "success" : undefined;
  return { lines, buttons: [{ label: "Merge", action: ["pr", id, "merge", head.slice(0, 40)], style }] };
}
