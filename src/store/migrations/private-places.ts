import { DAY } from "../../base/clock.ts";
import { placeAudience } from "../../domain/audience.ts";
import { LEAGUE_DAYS } from "../../domain/league.ts";
import { homeOf, privatePlaceOf } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Tables } from "../tables.ts";

/** Until format 3, a session stayed public in a private thread, and so did the rules and results made in private. */
export async function keepPrivate({ sessions, bindings, rules, taskResults }: Tables): Promise<void> {
  for (const [id, { place, boundBy }] of await bindings.all()) {
    const session = place.isPrivate ? await sessions.get(id) : undefined;
    if (session && !privatePlaceOf(session))
      await sessions.set(id, { ...session, privateTo: place, moved: { by: boundBy, with: session.key } });
  }
  const places = new Map<string, string | undefined>();
  for (const [, session] of await sessions.all()) places.set(placeAudience(homeOf(session)), privatePlaceOf(session));
  for (const [id, rule] of await rules.all()) {
    const privateTo = rule.audiences.map((audience) => places.get(audience)).find(Boolean);
    if (privateTo) await rules.set(id, { ...rule, privateTo });
  }
  for (const [id, result] of await taskResults.all()) {
    const workers = await Promise.all(Object.keys(result.usage).map((key) => sessions.get(sessionIdOf(key))));
    if (workers.some((session) => session && privatePlaceOf(session)))
      await taskResults.set(id, { ...result, isPrivate: true }, LEAGUE_DAYS * DAY);
  }
}
