import type { Binding } from "../src/bindings/binding.ts";
import { formatTimer } from "../src/bindings/timers.ts";
import type { Bot } from "../src/discord/bot.ts";
import { plain } from "../src/discord/markdown/escape.ts";
import { timestamp } from "../src/discord/view/message.ts";
import { nameOf, type Session } from "../src/sessions/session.ts";
import type { Spawned } from "../src/sessions/spawn/request.ts";
import { type Fact, factsAbout, stateOf } from "../src/sessions/summary.ts";
import { count, quote } from "../src/text.ts";

export const titleOf = (session: Session): string => `**${plain(nameOf(session), 80)}**`;

export const factLines = (facts: Fact[]): string => facts.map(([label, value]) => `${label}: ${value}`).join("\n");

/** The first of many lines, and how many more there are. */
export function firstOf(lines: string[], most: number): string {
  return [...lines.slice(0, most), ...(lines.length > most ? [`-# and ${lines.length - most} more`] : [])].join("\n");
}

export async function spawnedText({ fleet }: Bot, { childSessionKey, thread }: Spawned): Promise<string> {
  const title = titleOf(await fleet.records.get(childSessionKey));
  if (!thread) return `Started ${title}. It will report here.`;
  return thread.guildId
    ? `Started ${title} in <#${thread.channelId}>`
    : `Started ${title} here. \`/unfocus\` leaves it.`;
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
  const activity = (await bot.fleet.activity()).get(session.key);
  const isAway = session.worker !== "" && !(await bot.liveWorkers()).includes(session.worker);
  const waiting = (activity?.mail ?? 0) > 1 ? `, ${count(activity?.mail ?? 0, "message")} in its queue` : "";
  const facts: Fact[] = [...factsAbout(bot.settings, session), ["Queue", session.queueMode ?? "collect"]];
  if (binding) {
    const timers = (["idle", "max-age"] as const).map((name) => {
      const { ms, source } = bot.bindings.timer(name, binding.place);
      return `${name} ${formatTimer(ms)} (${source})`;
    });
    facts.push(["Timers", timers.join(", ")], ["Unbinds", await expiryText(bot, binding)]);
  }
  if (session.worker) facts.push(["Worker", quote(session.worker)]);
  const state = isAway ? "its worker is away" : `${stateOf(session, activity, binding !== undefined)}${waiting}`;
  return `${titleOf(session)} · ${state}\n${factLines([...facts, ...more])}`;
}
