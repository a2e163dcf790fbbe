import { agentIdAt } from "../../src/config/agents.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { sessionHere } from "../../src/discord/reach.ts";
import { scopeOf } from "../../src/domain/place.ts";
import { isRemains } from "../../src/store/damaged-session.ts";
import { titleOf } from "../wording.ts";

export const reset = defineAction({
  name: "reset",
  description: "Start this session's conversation afresh",
  isPublic: true,
  async run(context) {
    const session = await sessionHere(context);
    const { bot, place, member } = context;
    if (isRemains(session)) {
      const origin = session.depth === 0 ? place : scopeOf(place);
      const agentId = session.acp ? agentIdAt(bot.settings.config, origin) : session.agentId;
      await bot.fleet.records.restore({
        ...session,
        origin,
        agentId,
        startedBy: member.id,
        createdAt: bot.clock.now(),
      });
    }
    if (session.worker) await bot.fleet.workerOf(session).reset({ key: session.key, by: member.name });
    const lost = isRemains(session) ? " Its record was damaged, so it is back to the default folder and model." : "";
    return `${titleOf(session)} starts afresh with your next message. Its files are untouched.${lost}`;
  },
});
