import { Refusal } from "../../src/base/errors.ts";
import { quote } from "../../src/base/text.ts";
import { REGISTRIES } from "../../src/config/sandbox.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import type { Project } from "../../src/domain/project.ts";
import type { Projects } from "../../src/tasks/projects/projects.ts";
import type { Proposal } from "../../src/tasks/projects/proposals/propose.ts";

export const ACCEPT_PROPOSAL = "project-proposal";

export const withRegistries = (project: Project): Project => ({
  ...project,
  network: [...new Set([...project.network, REGISTRIES])],
});

/** A command that the owner has given stays. Gives the same object where the proposal adds nothing. */
export function withProposal(project: Project, proposal: Proposal | undefined): Project {
  const { setup = proposal?.setup, check = proposal?.check, preview = proposal?.preview } = project;
  const isSame = setup === project.setup && check === project.check && preview === project.preview;
  return isSame ? project : withRegistries({ ...project, setup, check, preview });
}

export function commandLines({ setup, check, preview, network }: Project): string[] {
  return [
    `Set-up: ${setup ? quote(setup) : "none"}`,
    `Check: ${check ? quote(check) : "none"}`,
    ...(preview ? [`Preview: ${quote(preview.run)} at ${quote(preview.url)}`] : []),
    ...(network.includes(REGISTRIES)
      ? ["Network: `registries`, so tasks can reach the common package registries"]
      : []),
  ];
}

function addedProject(projects: Projects, id: string | undefined): Project {
  const project = projects.find(id);
  if (!project || projects.isConfigured(project)) throw new Refusal("This button has lapsed: its project is gone.");
  return project;
}

function startTrial(projects: Projects, context: Context, id: string | undefined): Promise<void> {
  const { bot, place, member } = context;
  const start = (): Promise<void> => projects.startTrial(addedProject(projects, id), place, member.id);
  return bot.sessions.held.attempt({ ...context, subject: `trial/${id}` }, start);
}

export const acceptProposal = (projects: Projects): Component => ({
  does: "project.add",
  async run(context, _, [id]) {
    const { branch, proposal } = await projects.inspect(addedProject(projects, id));
    const accepted = withProposal(addedProject(projects, id), proposal);
    await projects.save(accepted);
    await startTrial(projects, context, accepted.id);
    const heading = `Saved. Bobbin is trying these on ${quote(branch)}, and will show the result in this channel.`;
    return { content: [heading, ...commandLines(accepted)].join("\n") };
  },
});

export const retryTrial = (projects: Projects): Component => ({
  does: "project.try",
  movesMessage: true,
  async run(context, _, [id]) {
    await startTrial(projects, context, id);
    return { leavesMessage: true };
  },
});
