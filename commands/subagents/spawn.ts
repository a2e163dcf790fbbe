import { SECOND } from "../../src/base/clock.ts";
import { parseDuration } from "../../src/base/durations.ts";
import { agentIdAt } from "../../src/config/agents.ts";
import { receiveTaskFile } from "../../src/discord/inbound/files.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { THINKING_LEVELS } from "../../src/domain/thinking.ts";
import { spawnableAgents } from "../../src/host/spawn/rules.ts";
import { spawnSession } from "../../src/sessions/spawn.ts";
import { sessionKeyFor, spawnOptions, suggestDurations, suggestions, suggestModels } from "../options.ts";
import { spawnedText } from "../wording.ts";

export const spawn = defineAction({
  name: "spawn",
  description: "Start a sub-agent in a thread of its own",
  does: "session.spawn",
  isRelayed: true,
  isPublic: true,
  options: {
    task: { type: "string", description: "What it is to do", required: true },
    agent: {
      type: "string",
      description: "Which of the configured agents",
      suggest: async ({ bot: { settings }, place }) =>
        suggestions(spawnableAgents(settings, agentIdAt(settings.config, place))),
    },
    model: { type: "string", description: "provider/id", suggest: suggestModels },
    thinking: { type: "string", description: "How hard the model thinks", choices: [...THINKING_LEVELS, "fast"] },
    ...spawnOptions,
    context: {
      type: "string",
      description: "fork starts from a copy of the conversation here",
      choices: ["fork", "isolated"],
    },
    timeout: {
      type: "string",
      description: "Stop the run after this long, such as 30m",
      suggest: suggestDurations("off"),
    },
    file: { type: "attachment", description: "A file to go with the task" },
  },
  async run(context, { agent, thinking, thread = true, timeout, file, after, ...rest }) {
    const timeoutMs = timeout ? parseDuration(timeout) : undefined;
    const parameters = {
      ...rest,
      thread,
      agentId: agent,
      thinking: thinking === "fast" ? ("low" as const) : thinking,
      runTimeoutSeconds: timeoutMs && timeoutMs / SECOND,
    };
    const extras = { after: await sessionKeyFor(context, after) };
    const spawned = await spawnSession(context, parameters, () => receiveTaskFile(context.bot, file), extras);
    return spawnedText(context.bot, spawned);
  },
});
