import { quote } from "../../src/base/text.ts";
import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import { quiet } from "../../src/discord/view/message.ts";
import type { Project } from "../../src/domain/project.ts";
import type { Projects } from "../../src/tasks/projects/projects.ts";
import { shownSource } from "../../src/tasks/projects/repository.ts";
import { paged } from "../wording.ts";
import { projectsInReach } from "./reach.ts";

function describe(project: Project, worker: string | undefined, mayRunUnconfined: boolean): string {
  const { id, channels, setup, check, sandbox } = project;
  const where = channels.slice(0, 5).map((channel) => `<#${channel}>`);
  const facts = quiet(
    quote(shownSource(project), 100),
    setup && `set-up ${quote(setup, 60)}`,
    check ? `check ${quote(check, 60)}` : "no check",
    !sandbox && "no sandbox",
    sandbox && mayRunUnconfined && "unconfined while the sandbox cannot start",
    worker && `on ${quote(worker)}`,
  );
  return `${quote(id)} · ${where.join(" ") || "no channel"}\n${facts}`;
}

export const list = (projects: Projects): Action =>
  defineAction({
    name: "list",
    description: "Show the projects and their channels",
    does: "project.list",
    isReadOnly: true,
    async run(context) {
      const { store } = context.bot;
      const rows = projectsInReach(projects, context).map(async (project) =>
        describe(
          project,
          await store.projects.workerOf(project.id),
          Boolean(await store.unconfined.find({ project: project.id })),
        ),
      );
      if (rows.length === 0) return "No projects here. The bot's owner can tie a channel to one with `/project add`.";
      return paged(context, await Promise.all(rows), 4);
    },
  });
