import { COLLISIONS } from "../../src/collisions/contract.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";

const update = sessionButton(async ({ bot, member, place, cause }, session) => {
  const by = { id: member.id, name: member.name };
  await bot.sessions.workerOf(session, COLLISIONS).update({ key: session.key, cause, by, place });
  return { leavesMessage: true };
});

export const frontFeature = (): FrontFeature => ({ components: { "update-base": { ...update, movesMessage: true } } });
