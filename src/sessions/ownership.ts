import { Refusal } from "../base/errors.ts";
import type { ActionName } from "../domain/actions.ts";
import { isAllowed, type Need, need, refusalOf } from "../domain/rights.ts";
import { homeOf, type Session } from "../domain/session.ts";
import { requireNoWiderAudience } from "./focus.ts";
import type { Asker, FrontParts } from "./parts.ts";
import { audiencesFor, type Viewpoint } from "./reach.ts";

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

/**
 * A new session on a coding agent's conversation shuts the earlier one out. An agent's tool can ask for one too, so
 * this is checked at the spawn, for whoever pays.
 */
export async function requireOwnConversation(viewpoint: Viewpoint, agentSessionId: string): Promise<void> {
  const { bot, place, member } = viewpoint;
  const roles = {
    member: true,
    approver: false,
    "named-approver": false,
    manager: false,
    "bot-owner": bot.access.isOwner(member.id),
  };
  const standing = { userId: member.id, isInDm: !place.guildId, roles };
  const ids = await bot.store.agentSessions.sessionIdsWith(agentSessionId, audiencesFor(viewpoint));
  const earlier = await Promise.all(ids.map((id) => bot.store.sessions.findById(id)));
  const needs = earlier.map((session) => need("agent.take-conversation", session));
  if (needs[0] && !needs.some((each) => isAllowed(standing, each)))
    throw new Refusal(`${refusalOf(needs[0], [])} To go on with it, use \`/focus\`.`);
  for (const session of earlier) if (session) requireNoWiderAudience(session, place);
}
