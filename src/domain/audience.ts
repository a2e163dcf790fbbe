import { type Place, scopeOf } from "./place.ts";
import { ancestorsInReach, homeOf, type Session } from "./session.ts";
import { sessionIdOf } from "./session-keys.ts";

// An audience is a group of people who can reach a session. Somebody reaches the sessions of the audiences they are in.

/** Whoever is in a channel or in one of its public threads. */
export const placeAudience = (place: Place): string => `place/${scopeOf(place).channelId}`;
/** Whoever is in the thread of a session. */
export const threadAudience = (sessionKey: string): string => `thread/${sessionIdOf(sessionKey)}`;
/** One person, anywhere in one server. */
const personAudience = (userId: string, { guildId }: Place): string[] =>
  guildId ? [`person/${guildId}/${userId}`] : [];

export function audiencesOf(session: Session): string[] {
  const { key, depth, startedBy, moved, origin } = session;
  const starter = depth > 0 ? personAudience(moved?.by ?? startedBy, origin) : [];
  return [placeAudience(homeOf(session)), ...starter, ...[key, ...ancestorsInReach(session)].map(threadAudience)];
}

/** Those that a person is in, at a place where `boundKey` is the bound session. */
export function audiencesAt(place: Place, userId: string, boundKey: string | undefined): string[] {
  return [placeAudience(place), ...personAudience(userId, place), ...(boundKey ? [threadAudience(boundKey)] : [])];
}
