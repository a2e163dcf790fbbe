import { Refusal } from "../../src/base/errors.ts";
import { receiveTaskFile } from "../../src/discord/inbound/files.ts";
import { defineAction, type Suggest } from "../../src/discord/interactions/command.ts";
import { need } from "../../src/domain/rights.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { spawnSession } from "../../src/sessions/spawn.ts";
import { requirePlan } from "../../src/tasks/plans/require.ts";
import { agentChoiceOf } from "../../src/tasks/projects/agent.ts";
import { suggestHarnesses, suggestModels } from "../options.ts";
import { spawnedText } from "../wording.ts";

const suggestAgents: Suggest = async (...typing) => [
  ...(await suggestHarnesses(...typing)),
  ...(await suggestModels(...typing)),
];

export const plan = defineAction({
  name: "plan",
  description: "Have the agent plan first: no file changes until a person approves",
  does: ["session.spawn", "plan.require"],
  isPublic: true,
  options: {
    task: { type: "string", description: "What to plan, in a new thread. Left out: this thread's task" },
    agent: { type: "string", description: "A coding agent, a native agent or provider/id", suggest: suggestAgents },
    file: { type: "attachment", description: "A file to go with the task" },
  },
  subject: sessionHere,
  needs: async (_, here, { task }) => [task ? need("session.spawn") : need("plan.require", here)],
  async run(context, { task, agent, file }, here) {
    const { bot, place } = context;
    if (task) {
      // In a task's thread, a spawn would otherwise share files that others go on changing.
      const worktree = place.guildId && here.worktree ? true : undefined;
      const parameters = { ...agentChoiceOf(bot.settings, { agent }), task, thread: true, worktree };
      const receiveFile = (): ReturnType<typeof receiveTaskFile> => receiveTaskFile(bot, file);
      return spawnedText(bot, await spawnSession(context, parameters, receiveFile, { plansFirst: true }));
    }
    if (agent || file) throw new Refusal("`agent` and `file` are for a new task. Give a `task` too.");
    if (!bot.bindings.at(place.channelId))
      throw new Refusal("Give a `task` to plan, or use `/plan` in a task's thread.");
    if (here.planning) return "📋 No file changes here until a plan is approved, as was asked already.";
    await requirePlan(context, here);
    return "📋 From now on no file changes here until a plan is approved. Write what the agent should plan.";
  },
});
