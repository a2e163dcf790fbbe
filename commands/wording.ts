import { count, quote } from "../src/base/text.ts";
import { factsAbout } from "../src/config/session-facts.ts";
import type { Bot } from "../src/discord/bot.ts";
import type { Context } from "../src/discord/interactions/command.ts";
import { groupsOf, type Page } from "../src/discord/interactions/pager.ts";
import { plain } from "../src/discord/markdown/escape.ts";
import { timestamp } from "../src/discord/view/message.ts";
import { stateOf } from "../src/domain/activity.ts";
import type { Binding } from "../src/domain/binding.ts";
import type { Place } from "../src/domain/place.ts";
import type { Fact } from "../src/domain/post.ts";
import { nameOf, type Session } from "../src/domain/session.ts";
import type { Spawned } from "../src/domain/spawn.ts";
import { formatTimer } from "../src/sessions/bindings/timers.ts";
import { branchNoteOf } from "../src/workspace/git/branch-names.ts";

export const titleOf = (session: Session): string => `**${plain(nameOf(session), 80)}**`;

export const factLines = (facts: Fact[]): string => facts.map(([label, value]) => `${label}: ${value}`).join("\n");

/** A list in pages of `size` rows, each with the same lines above and below. */
export function paged(
  context: Context,
  rows: string[],
  size: number,
  { above = [], below = [] }: { above?: string[]; below?: string[] } = {},
): Page {
  const pages = groupsOf(rows, size).map((group) => [...above, ...group, ...below].join("\n"));
  return context.bot.pager.open(context, pages);
}

export const atThreadLimit = (opensAt: number): string =>
  `${timestamp(opensAt)}: Discord limits how fast new threads open.`;

export async function spawnedText({ sessions }: Bot, spawned: Spawned): Promise<string> {
  const session = await sessions.records.get(spawned.childSessionKey);
  return [describeStart(session, spawned), branchNoteOf(session)].filter(Boolean).join("\n");
}

/** For a session that Bobbin has labelled, so that nobody expects a branch of that name. */
export async function startedText({ sessions }: Bot, spawned: Spawned): Promise<string> {
  return describeStart(await sessions.records.get(spawned.childSessionKey), spawned);
}

function describeStart(session: Session, { thread, threadOpensAt, queuePlace }: Spawned): string {
  const heading = threadOpensAt
    ? `${titleOf(session)} starts in its thread ${atThreadLimit(threadOpensAt)}`
    : `${queuePlace ? "Queued" : "Started"} ${titleOf(session)}${locationText(thread)}`;
  return queuePlace ? `${heading}\nIt is number ${queuePlace} in your queue, and starts by itself.` : heading;
}

function locationText(thread: Place | undefined): string {
  if (!thread) return ". It will report here.";
  return thread.guildId ? ` in <#${thread.channelId}>` : " here. `/unfocus` leaves it.";
}

export function stoppedText(session: Session, stopped: number): string {
  if (stopped === 0) return `${titleOf(session)} has nothing running.`;
  return `Stopped ${titleOf(session)}${stopped > 1 ? ` and ${count(stopped - 1, "sub-agent")}` : ""}.`;
}

export async function expiryText({ bindings }: Bot, binding: Binding): Promise<string> {
  const expiry = await bindings.nextExpiry(binding);
  return expiry ? `${timestamp(expiry.at)} (${expiry.timer})` : "never";
}

/** A session at a glance. */
export async function statusText(bot: Bot, session: Session, more: Fact[] = []): Promise<string> {
  const binding = bot.bindings.of(session.key);
  const activity = (await bot.sessions.activity()).get(session.key);
  const isAway = session.worker !== "" && !(await bot.liveWorkers()).includes(session.worker);
  const waiting = activity && activity.mail > 1 ? `, ${activity.mail} messages to answer` : "";
  const facts: Fact[] = [
    ...factsAbout(bot.settings, await bot.sessions.inEffect(session)),
    ["Queue mode", session.queueMode ?? "collect"],
  ];
  if (binding) {
    const timers = (["idle", "max-age"] as const).map((name) => {
      const { ms, source } = bot.bindings.timer(name, binding.place);
      return `${name} ${formatTimer(ms)} (${source})`;
    });
    facts.push(["Timers", timers.join(", ")], ["Unbinds", await expiryText(bot, binding)]);
  }
  if (session.worker && bot.settings.env.DATABASE_URL) facts.push(["Worker", quote(session.worker)]);
  const state = isAway ? "its worker is away" : `${stateOf(session, activity, binding !== undefined)}${waiting}`;
  return `${titleOf(session)} · ${state}\n${factLines([...facts, ...more])}`;
}
