import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { RUN_UNCONFINED } from "../../src/domain/unconfined.ts";
import { Projects } from "../../src/tasks/projects/projects.ts";
import { RETRY_TRIAL } from "../../src/tasks/projects/trials.ts";
import { add } from "./add.ts";
import { list } from "./list.ts";
import { taskMessages } from "./mentions.ts";
import { MessageTasks } from "./message-tasks.ts";
import { ACCEPT_PROPOSAL, acceptProposal, retryTrial } from "./proposal.ts";
import { remove } from "./remove.ts";
import { runUnconfined } from "./run-unconfined.ts";
import { startTask, TASK_FORM, taskForm } from "./start-task.ts";

export function frontFeature(bot: Bot): FrontFeature {
  const projects = new Projects(bot);
  const tasks = new MessageTasks(bot);
  bot.spawnSteps.push((request) => projects.adopt(request));
  bot.messageClaims.push(taskMessages(projects, tasks));
  const actions = [add, list, remove].map((action) => action(projects));
  return {
    commands: [{ name: "project", description: "Repositories that tasks start on", usedIn: "channel", actions }],
    messageCommands: [startTask(projects)],
    components: {
      [TASK_FORM]: taskForm(projects),
      [ACCEPT_PROPOSAL]: acceptProposal(projects),
      [RETRY_TRIAL]: retryTrial(projects),
      [RUN_UNCONFINED]: runUnconfined,
    },
    load: () => projects.load(),
    start: () => tasks.open(),
  };
}
