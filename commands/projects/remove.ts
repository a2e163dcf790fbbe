import { Refusal } from "../../src/base/errors.ts";
import { quote, unquote } from "../../src/base/text.ts";
import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import type { Projects } from "../../src/tasks/projects/projects.ts";
import { suggestions } from "../options.ts";
import { projectsInReach } from "./reach.ts";

export const remove = (projects: Projects): Action =>
  defineAction({
    name: "remove",
    description: "Untie a project from its channels. No file is deleted",
    does: "project.remove",
    options: {
      name: {
        type: "string",
        description: "From /project list. Unset: this channel's",
        suggest: async (context) => suggestions(projectsInReach(projects, context).map(({ id }) => id)),
      },
    },
    async run(context, { name }) {
      const { bot, place } = context;
      const project = name ? projects.find(unquote(name).toLowerCase()) : projects.at(place);
      if (!project)
        throw new Refusal(`There is no project ${name ? quote(name, 40) : "here"}. \`/project list\` shows them.`);
      const id = quote(project.id);
      if (!projects.isConfigured(project)) {
        await projects.remove(project);
        return `Removed ${id}. Its sessions and files stay.`;
      }
      const worker = await bot.store.projects.workerOf(project.id);
      if (!worker || (await bot.liveWorkers()).includes(worker))
        throw new Refusal(`${id} is in the config. Take it out of \`projects\` there, and run \`/admin reload\`.`);
      await bot.store.projects.removeWorker(project.id);
      return `${id} is in the config, so it stays. It has left ${quote(worker)}: its next task picks another worker.`;
    },
  });
