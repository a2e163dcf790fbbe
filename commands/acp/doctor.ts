import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { scopeOf } from "../../src/domain/place.ts";
import { CODING_AGENTS } from "../../src/transport/contracts/coding-agents.ts";
import { harness } from "../options.ts";

export const doctor = defineAction({
  name: "doctor",
  description: "Check that the coding agents start and are logged in",
  does: "agent.view",
  usedIn: "channel",
  isReadOnly: true,
  options: { agent: harness },
  async run({ bot, place, member }, { agent }) {
    const caller = await bot.channelSessionAt(scopeOf(place), member.id);
    const worker = await bot.sessions.workerWith(agent);
    const diagnoses = await bot.sessions.workerOf({ worker }, CODING_AGENTS).diagnoseAgents({ harness: agent, caller });
    return diagnoses.map(({ harness: id, ok, text }) => `${ok ? "✅" : "❌"} **${plain(id)}** ${text}`).join("\n");
  },
});
