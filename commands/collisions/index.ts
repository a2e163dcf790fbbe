import { COLLISIONS } from "../../src/collisions/contract.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { taskNeed } from "../../src/sessions/ownership.ts";

const update = sessionButton({
  does: "task.update",
  movesMessage: true,
  needs: async ({ bot }, session) => [await taskNeed(bot, "task.update", session)],
  async run({ bot, member, place, cause }, _interaction, _details, session) {
    const by = { id: member.id, name: member.name };
    await bot.sessions.workerOf(session, COLLISIONS).update({ key: session.key, cause, by, place });
    return { leavesMessage: true };
  },
});

export const frontFeature = (): FrontFeature => ({ components: { "update-base": update } });
