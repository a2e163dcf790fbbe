import { Refusal } from "../base/errors.ts";
import { quote, unquote } from "../base/text.ts";
import { audiencesAt, audiencesOf } from "../domain/audience.ts";
import { type Place, scopeOf } from "../domain/place.ts";
import { namesOf, type Session } from "../domain/session.ts";
import { isSpawnedKey } from "../domain/session-keys.ts";
import { inTreeOrder } from "../domain/session-tree.ts";
import { isPosition, matchTarget, plainTarget } from "../domain/targets.ts";
import type { FrontParts } from "./parts.ts";

const LIST_LENGTH = 200;
const MOST_NAMESAKES = 25;
/** A mention of a thread, or a link to it or to one of its messages. */
const THREAD = /^(?:<#|https:\/\/[\w.]*discord(?:app)?\.com\/channels\/\d+\/)(\d+)/;

/** A person in a place. Every `target`, typed or suggested, is resolved for one of these. */
export interface Viewpoint {
  bot: FrontParts;
  place: Place;
  member: { id: string };
}

export function canReach(viewpoint: Viewpoint, session: Session): boolean {
  const own = audiencesFor(viewpoint);
  return audiencesOf(session).some((audience) => own.includes(audience));
}

export function audiencesFor({ bot, place, member }: Viewpoint): string[] {
  return audiencesAt(place, member.id, bot.bindings.at(place.channelId)?.sessionKey);
}

/** The latest spawned sessions within reach, in the order and so with the numbers of `/subagents list`. */
export async function reachableSessions(viewpoint: Viewpoint): Promise<Session[]> {
  const { bot, place, member } = viewpoint;
  const bound = bot.bindings.at(place.channelId)?.sessionKey;
  const boundNearby = [...bot.bindings.all()]
    .filter((binding) => binding.boundBy === member.id || scopeOf(binding.place).channelId === scopeOf(place).channelId)
    .sort((a, b) => b.boundAt - a.boundAt);
  const latest = await bot.store.listings.latestFor(audiencesFor(viewpoint), LIST_LENGTH);
  const inUse = await bot.sessions.records.findAll([
    // Many automatic spawns can push these off the list.
    ...[...(await bot.sessions.activity()).keys()].filter(isSpawnedKey),
    ...boundNearby.slice(0, LIST_LENGTH).map(({ sessionKey }) => sessionKey),
    ...(bound ? [bound] : []),
  ]);
  const found = [...latest, ...inUse];
  const ancestors = await bot.sessions.records.findAll(found.flatMap(({ lineage }) => lineage));
  return inTreeOrder([...found, ...ancestors].filter((session) => session.depth > 0 && canReach(viewpoint, session)));
}

/** The sessions within reach that are too old for `listed`, and have a name that starts as `typed`. */
export async function olderSessionsNamed(viewpoint: Viewpoint, typed: string, listed: Session[]): Promise<Session[]> {
  const start = plainTarget(typed);
  if (!start) return [];
  const keys = new Set(listed.map(({ key }) => key));
  const named = await viewpoint.bot.store.listings.namedFor(audiencesFor(viewpoint), start, MOST_NAMESAKES);
  return named.filter((session) => !keys.has(session.key) && canReach(viewpoint, session));
}

/** The session that messages here go to: the bound one, else the channel's or the DM's. */
export async function sessionHere({ bot, place, member }: Viewpoint): Promise<Session> {
  const binding = bot.bindings.at(place.channelId);
  return binding ? bot.sessions.records.get(binding.sessionKey) : bot.channelSessionAt(place, member.id);
}

export async function resolveTarget(viewpoint: Viewpoint, typed: string | undefined): Promise<Session> {
  const { bot, place } = viewpoint;
  if (!typed?.trim()) {
    if (bot.bindings.at(place.channelId)) return sessionHere(viewpoint);
    throw new Refusal("No session is bound here. Give a `target`; `/subagents list` shows them.");
  }
  const exact =
    (await findExactly(viewpoint, unquote(typed).toLowerCase())) ?? (await onlySessionNamed(viewpoint, typed));
  if (exact) return exact;
  const listed = await reachableSessions(viewpoint);
  const session = matchTarget(listed, typed, await olderSessionsNamed(viewpoint, typed, listed));
  if (session) return session;
  throw new Refusal(`No session within your reach here fits ${quote(typed, 80)}. \`/subagents list\` shows them.`);
}

/** By thread, key, session id or run id, which also finds a session that is too old to be listed. */
async function findExactly(viewpoint: Viewpoint, name: string): Promise<Session | undefined> {
  const { store, sessions, bindings } = viewpoint.bot;
  const threadId = THREAD.exec(name)?.[1];
  const key = threadId ? bindings.at(threadId)?.sessionKey : undefined;
  const isId = /^[\da-f-]{36}$/.test(name);
  const run = isId ? await store.runs.find(name) : undefined;
  const session =
    isId && !run ? await store.sessions.findById(name) : await sessions.records.find(run?.sessionKey ?? key ?? name);
  return session && canReach(viewpoint, session) ? session : undefined;
}

/** A whole name that only one session has needs no list to tell it from others. */
async function onlySessionNamed(viewpoint: Viewpoint, typed: string): Promise<Session | undefined> {
  const name = plainTarget(typed);
  if (isPosition(name)) return undefined;
  const found = await viewpoint.bot.store.listings.namedFor(audiencesFor(viewpoint), name, 2);
  const [only, namesake] = found.filter((session) => namesOf(session).includes(name));
  return only && !namesake && canReach(viewpoint, only) ? only : undefined;
}

/** Somebody's terminal sessions are in an agent's list too, so only the owner sees past those that Bobbin started. */
export async function mayResume(viewpoint: Viewpoint): Promise<(agentSessionId: string) => boolean> {
  if (viewpoint.bot.access.isOwner(viewpoint.member.id)) return () => true;
  const own = new Set(await viewpoint.bot.store.agentSessions.idsFor(audiencesFor(viewpoint)));
  return (id) => own.has(id);
}

export async function checkResume(viewpoint: Viewpoint, agentSessionId: string): Promise<void> {
  if (!(await mayResume(viewpoint))(agentSessionId)) {
    throw new Refusal(
      "Only the bot's owner may resume a session that was not started through Bobbin here. `/acp sessions` lists yours.",
    );
  }
}
