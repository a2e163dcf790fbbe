import { Refusal } from "../../base/errors.ts";
import type { Person } from "../../domain/place.ts";
import { homeOf, type Session } from "../../domain/session.ts";
import type { Asker, FrontParts } from "../../sessions/parts.ts";
import { TRANSFER } from "./contract.ts";

export async function checkOffer(asker: Asker, session: Session, userId: string): Promise<void> {
  const { bot } = asker;
  if (!session.origin.guildId)
    throw new Refusal("A session from a DM cannot be handed over: nobody else can reach it.");
  if (session.depth === 0) throw new Refusal("A channel's own session belongs to nobody, so it cannot be handed over.");
  if (session.startedBy === userId) throw new Refusal(`It already belongs to <@${userId}>.`);
  if (!(await bot.access.mayPromptNow(userId, homeOf(session))))
    throw new Refusal(`<@${userId}> may not use this bot. Ask its owner to let them in first.`);
}

/** Hands over a session with its sub-agents. The session itself comes last, so that after a crash the offer still stands. */
export async function transferSession(bot: FrontParts, session: Session, to: Person): Promise<void> {
  const from = session.startedBy;

  async function handOver(each: Session): Promise<void> {
    for (const child of await bot.store.listings.childrenOf(each.key)) await handOver(child);
    for (const step of bot.transferSteps) await step(each, from, to);
    const binding = bot.bindings.of(each.key);
    if (binding && each.startedBy === from) await bot.bindings.setOwner(binding.place.channelId, to.id);
    await bot.sessions.workerOf(each, TRANSFER).transfer({ key: each.key, from, to });
  }

  await handOver(session);
}
