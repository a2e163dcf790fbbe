import { type APILabelComponent, type APIMessage, ComponentType, Routes, TextInputStyle } from "discord.js";
import { MINUTE } from "../../src/base/clock.ts";
import { Refusal } from "../../src/base/errors.ts";
import { forAtMost, unlessRefused } from "../../src/discord/failures.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import type { MessageCommand } from "../../src/discord/interactions/message-command.ts";
import { customId } from "../../src/discord/view/message.ts";
import { spawnSession } from "../../src/sessions/spawn.ts";
import type { Projects } from "../../src/tasks/projects/projects.ts";
import { spawnedText } from "../wording.ts";
import { projectsInReach } from "./reach.ts";
import { quoteReport } from "./report.ts";

export const TASK_FORM = "start-task";
const MOST_CHOICES = 25;

const TASK_FIELD: APILabelComponent = {
  type: ComponentType.Label,
  label: "What should be done?",
  component: { type: ComponentType.TextInput, custom_id: "task", style: TextInputStyle.Paragraph, required: true },
};

/** A report often stands in a channel that has no project. */
function projectField(projects: Projects, context: Context): APILabelComponent[] {
  const offered = projects.at(context.place) ? [] : projectsInReach(projects, context).slice(0, MOST_CHOICES);
  if (offered.length === 0) return [];
  const options = offered.map(({ id }) => ({ label: id, value: id, default: offered.length === 1 }));
  const component = { custom_id: "project", options, required: false, min_values: 0 };
  return [
    { type: ComponentType.Label, label: "Project", component: { type: ComponentType.StringSelect, ...component } },
  ];
}

export const startTask = (projects: Projects): MessageCommand => ({
  name: "Start a task",
  does: "session.spawn",
  form: (context, messageId) => ({
    custom_id: customId(TASK_FORM, messageId),
    title: "Start a task",
    components: [TASK_FIELD, ...projectField(projects, context)],
  }),
});

async function readMessage({ bot, place }: Context, id: string): Promise<APIMessage> {
  const reading = (): Promise<unknown> => bot.client.rest.get(Routes.channelMessage(place.channelId, id));
  const message = await unlessRefused(bot, reading, forAtMost(MINUTE));
  if (message) return message as APIMessage;
  throw new Refusal(
    "Bobbin cannot read that message. If it is still there, give Bobbin **Read Message History** here.",
  );
}

export const taskForm = (projects: Projects): Component => ({
  does: "session.spawn",
  isRelayed: true,
  async run(context, interaction, [messageId = ""]) {
    const { bot, place } = context;
    if (!interaction.isModalSubmit()) throw new Error("Only the form has this custom id.");
    const { fields } = interaction;
    const [project] = fields.fields.has("project") ? fields.getStringSelectValues("project") : [];
    if (project && !projectsInReach(projects, context).some(({ id }) => id === project))
      throw new Refusal("That project has been removed. `/project list` shows the others.");
    const { background, files, skipped } = await quoteReport(bot, await readMessage(context, messageId), context.cause);
    const spawned = await spawnSession(
      context,
      { task: fields.getTextInputValue("task").trim(), thread: true, context: "isolated" },
      async () => files,
      { project, threadId: place.parentId ? undefined : messageId, background },
    );
    return { reply: [await spawnedText(bot, spawned), ...skipped].join("\n") };
  },
});
