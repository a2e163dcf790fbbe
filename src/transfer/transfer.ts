import { Refusal } from "../base/errors.ts";
import type { Person } from "../domain/place.ts";
import { homeOf, type Session } from "../domain/session.ts";
import { requireSessionManager } from "../sessions/ownership.ts";
import type { Asker, FrontParts } from "../sessions/parts.ts";
import { TRANSFER } from "./contract.ts";

/** Whose it is: whoever bound its thread, else whoever started it. */
export const holderOf = ({ bindings }: FrontParts, { key, startedBy }: Session): string =>
  bindings.of(key)?.boundBy ?? startedBy;

export async function checkOffer(asker: Asker, session: Session, userId: string): Promise<void> {
  const { bot } = asker;
  if (!session.origin.guildId)
    throw new Refusal("A session from a DM cannot be handed over: nobody else can reach it.");
  if (session.depth === 0) throw new Refusal("A channel's own session belongs to nobody, so it cannot be handed over.");
  requireSessionManager(asker, session);
  if (holderOf(bot, session) === userId && session.startedBy === userId)
    throw new Refusal(`It already belongs to <@${userId}>.`);
  if (!(await bot.access.mayPromptNow(userId, homeOf(session))))
    throw new Refusal(`<@${userId}> may not use this bot. Ask its owner to let them in first.`);
}

/** Hands over a session with its sub-agents. The session itself comes last, so that after a crash the offer still stands. */
export async function transferSession(bot: FrontParts, session: Session, to: Person): Promise<void> {
  const formers = new Set([holderOf(bot, session), session.startedBy]);

  async function handOver(each: Session): Promise<void> {
    for (const child of await bot.store.listings.childrenOf(each.key)) await handOver(child);
    for (const from of formers) {
      await bot.sessions.workerOf(each, TRANSFER).transfer({ key: each.key, from, to });
      for (const step of bot.transferSteps) await step(each, from, to);
    }
    const binding = bot.bindings.of(each.key);
    if (binding && formers.has(binding.boundBy)) await bot.bindings.setBoundBy(binding.place.channelId, to.id);
  }

  await handOver(session);
}
