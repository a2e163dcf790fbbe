import { formatDuration } from "../../base/durations.ts";
import { count, quote, shorten, tail } from "../../base/text.ts";
import type { Card, CardButton } from "../../domain/card.ts";
import type { Check } from "../../domain/change.ts";
import type { Entrant, Race, TouchedTests } from "../../domain/race.ts";
import { formatKnownCost } from "../league/cost.ts";
import { isAhead } from "./ranking.ts";

/** The prefix of its buttons. */
export const RACE_BUTTON = "race";

/** A path of this length fits one line of a phone. */
const PATH_CHARS = 34;

const NOT_CHECKED = "➖ Not checked";
const CHECKS: Record<Check["state"], string> = {
  running: "⏳ Checking…",
  passed: "✅ Check passed",
  failed: "❌ Check failed",
  stopped: NOT_CHECKED,
  outdated: NOT_CHECKED,
};

/** Short lines, one block for each entrant: a table would wrap on a phone. */
export function scoreboardOf(race: Race): Card {
  const { id, title, by, baseCommit, entrants, calledOff, kept, startedAt, threadsOpenAt } = race;
  const key = `race/${id}`;
  const heading = `🏁 **Race** · ${quote(title, 100)}\n-# <@${by.id}> · from ${quote(baseCommit.slice(0, 7))}`;
  if (calledOff) return { key, text: `${heading}\nIt did not start. ${shorten(calledOff.reason, 600)}`, buttons: [] };

  const stop: CardButton[] = entrants.every(({ ended }) => ended)
    ? []
    : [{ label: "Stop", action: [RACE_BUTTON, id, "stop"], style: "danger" }];
  if (startedAt === undefined) {
    const when = threadsOpenAt ? `, <t:${Math.ceil(threadsOpenAt / 1000)}:R>: Discord limits how fast they open` : "";
    return { key, text: `${heading}\nIt starts once every entrant has a thread${when}.`, buttons: stop };
  }

  const shipped = entrants.findIndex(({ score }) => score.isShipped);
  const keeps = entrants.flatMap(({ score }, index): CardButton[] => {
    if (kept || score.isDiscarded || (shipped >= 0 && !score.isShipped)) return [];
    const isFavourite = shipped >= 0 ? index === shipped : isAhead(score, entrants);
    const style = isFavourite ? "success" : undefined;
    return [{ label: `Keep ${index + 1}`, action: [RACE_BUTTON, id, "keep", String(index)], style }];
  });
  const blocks = entrants.map((entrant, index) => blockOf(entrant, index, kept?.index === index));
  const keep = shipped >= 0 ? `${shipped + 1} has shipped. Keep ${shipped + 1}` : "Keep";
  const hint = keeps.length > 1 || (shipped >= 0 && keeps.length > 0) ? [`-# ${keep} discards the others.`] : [];
  const foot = kept ? [`-# <@${kept.by.id}> kept ${kept.index + 1}.`] : hint;
  return { key, text: [heading, ...blocks, ...foot].join("\n\n"), buttons: [...keeps, ...stop] };
}

function blockOf({ name, threadId, ended, score }: Entrant, index: number, isKept: boolean): string {
  const { status, isShipped, isDiscarded, work, elapsedMs, usage } = score;
  // A discard cuts a check short.
  const check = isDiscarded && work?.check === "running" ? undefined : work?.check;
  const facts = [
    work ? count(work.files, "file") : ended && "no changes",
    elapsedMs !== undefined && formatDuration(elapsedMs),
    formatKnownCost(usage),
  ];
  return [
    `**${index + 1} · ${quote(name, 50)}** · ${isKept ? "🏆 kept · " : ""}${isShipped ? "🚢 shipped" : status}`,
    ...(score.handedTo ? [`🔀 Handed to ${quote(score.handedTo, 50)}`] : []),
    ...(work ? [`${check ? CHECKS[check] : NOT_CHECKED} · +${work.added} −${work.removed}`] : []),
    ...(work?.withoutFix === "failed" ? ["🧪 New tests fail without the fix"] : []),
    ...(work?.withoutFix === "passed" ? ["⚠️ New tests pass without the fix"] : []),
    ...(work?.tests && work.withoutEdits !== "passed" ? testLines(work.tests) : []),
    ...(work?.withoutEdits === "failed" ? ["⚠️ Passes only with these edits"] : []),
    `-# ${facts.filter(Boolean).join(" · ")}`,
    `-# <#${threadId}>`,
  ].join("\n");
}

function testLines({ changed, deleted, firstPath, hasCheckFiles }: TouchedTests): string[] {
  const acts = [changed > 0 && `${changed} changed`, deleted > 0 && `${deleted} deleted`].filter(Boolean);
  const path = firstPath.length > PATH_CHARS ? `…${tail(firstPath, PATH_CHARS - 1)}` : firstPath;
  const more = changed + deleted - 1;
  return [
    `⚠️ ${hasCheckFiles ? "Files of the check" : "Existing tests"}: ${acts.join(", ")}`,
    `-# ${quote(path)}${more > 0 ? ` and ${more} more` : ""}`,
  ];
}

/** What its one ping says. There is none where the race ended by somebody's own stop or Keep. */
export function endNoticeOf({ entrants, kept, calledOff, stoppedBy, by }: Race): string | undefined {
  if (calledOff) return calledOff.isKnown ? undefined : `⚠️ The race did not start. <@${by.id}>`;
  const [last] = entrants.toSorted((a, b) => (b.ended?.at ?? 0) - (a.ended?.at ?? 0));
  if (stoppedBy || last?.ended?.stopped) return undefined;
  const winner = kept && entrants[kept.index];
  if (winner) return `🏁 ${quote(winner.name, 50)} has ended in <#${winner.threadId}>. <@${by.id}>`;
  const checks = entrants.map(({ score }) => score.work?.check);
  const passed = checks.filter((check) => check === "passed").length;
  const tally = passed > 0 || checks.includes("failed") ? `: ${passed} of ${entrants.length} passed the check` : "";
  return `🏁 The race is over${tally}. <@${by.id}>`;
}
