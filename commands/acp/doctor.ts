import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { scopeOf } from "../../src/domain/place.ts";
import { harness } from "../options.ts";

export const doctor = defineAction({
  name: "doctor",
  description: "Check that the coding agents start and are logged in",
  options: { agent: harness },
  async run({ bot, place, member }, { agent }) {
    const caller = await bot.channelSessionAt(scopeOf(place), member.id);
    const worker = await bot.fleet.workerWith(agent);
    const diagnoses = await bot.fleet.workerOf({ worker }).diagnoseAgents({ harness: agent, caller });
    return diagnoses.map(({ harness: id, ok, text }) => `${ok ? "✅" : "❌"} **${plain(id)}** ${text}`).join("\n");
  },
});
