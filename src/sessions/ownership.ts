import type { ActionName } from "../domain/actions.ts";
import { type Need, need } from "../domain/rights.ts";
import { homeOf, type Session } from "../domain/session.ts";
import type { Asker, FrontParts } from "./parts.ts";

/** A task is owned through the session that its worktree was made for. Starting another beside it gains nothing. */
export async function taskNeed({ store }: FrontParts, action: ActionName, session: Session): Promise<Need> {
  const sharing = session.worktree ? await store.listings.inWorktree(session.worker, session.worktree) : [];
  const [oldest = session] = sharing.sort((a, b) => a.createdAt - b.createdAt || a.depth - b.depth);
  return need(action, oldest);
}

/** What it takes to bind the session where the asker is. */
export async function focusNeeds({ bot, place }: Asker, session: Session): Promise<Need[]> {
  const [here, there] = [bot.bindings.at(place.channelId), bot.bindings.of(session.key)];
  if (here && here === there) return [need("session.resume")];
  const ownPlaces = [homeOf(session).channelId, await bot.store.bindings.lastThreadOf(session.key)];
  // In somebody else's private thread it would be out of its owner's reach.
  const isHidden = place.isPrivate && !ownPlaces.includes(place.channelId);
  const displaced = here && (await bot.sessions.records.find(here.sessionKey));
  return [
    need(there || isHidden ? "session.move" : "session.resume", session),
    ...(displaced ? [need("session.unbind", displaced)] : []),
  ];
}
