import { Refusal } from "../../src/base/errors.ts";
import { quote, unquote } from "../../src/base/text.ts";
import { project as projectSchema } from "../../src/config/projects.ts";
import { name as nameSchema } from "../../src/config/values.ts";
import { type Action, type Context, defineAction } from "../../src/discord/interactions/command.ts";
import { rowsOf } from "../../src/discord/view/card.ts";
import { buttons, customId, type Row } from "../../src/discord/view/message.ts";
import type { Project } from "../../src/domain/project.ts";
import type { Inspection } from "../../src/tasks/projects/contract.ts";
import type { Projects } from "../../src/tasks/projects/projects.ts";
import { holdsLogin } from "../../src/tasks/projects/repository.ts";
import { withoutLogins } from "../../src/workspace/git/logins.ts";
import { ACCEPT_PROPOSAL, commandLines, withProposal, withRegistries } from "./proposal.ts";

/** Without what comes with pasting: the command from a forge's page, and the brackets that keep Discord from a preview. */
function sourceFrom(typed: string): string {
  return unquote(unquote(typed).replace(/^git clone\s+/, ""))
    .replace(/^<(.*)>$/, "$1")
    .replace(/(?<=[^/])\/$/, "");
}

/** Backticks around a whole command would have the shell run its output. `"a" && "b"` keeps its quotes. */
function commandFrom(typed: string | undefined): string | undefined {
  return typed?.trim().replace(/^`+([^`]*)`+$|^["“]([^"“”]*)["”]$|^['‘]([^'‘’]*)['’]$/, "$1$2$3");
}

/** Adding a project again ties one more channel to it, or renews its login. */
function projectFrom(projects: Projects, { place }: Context, name: string, source: string): Project {
  if (!place.guildId) throw new Refusal("A project needs threads, and a DM has none. Do this in a server's channel.");
  const id = nameSchema.safeParse(unquote(name)).data;
  if (!id) throw new Refusal(`${quote(name, 40)} cannot be a project's name. Use up to 32 letters, digits, - and _.`);
  const entry = projectSchema.safeParse({ source: sourceFrom(source) }).data;
  if (!entry) throw new Refusal("That is no source. Give a checkout or a git URL.");
  const [known, here] = [projects.find(id), projects.at(place)];
  if (here && here !== known) throw new Refusal(`This channel belongs to ${quote(here.id)}. Use another channel.`);
  if (known && projects.isConfigured(known)) throw new Refusal(`${quote(id)} is in the config. Change it there.`);
  if (known && withoutLogins(sourceFrom(known.source)) !== withoutLogins(entry.source))
    throw new Refusal(`${quote(id)} has another source. Choose another name, or \`/project remove\` it first.`);
  const project = { id, ...entry, ...known, ...(holdsLogin(entry.source) && { source: entry.source }) };
  return { ...project, channels: [...new Set([...project.channels, place.parentId ?? place.channelId])] };
}

/** A set-up fetches packages, so it gets the registries. */
function withCommands(project: Project, given: Pick<Project, "setup" | "check">): Project {
  const changed = { ...project, setup: given.setup || project.setup, check: given.check || project.check };
  return changed.setup ? withRegistries(changed) : changed;
}

/** What it has or could have for `setup` and `check`, with the button that tries them. */
function commandsPart(project: Project, { proposal, missingPrograms }: Inspection): { lines: string[]; rows: Row[] } {
  const proposed = withProposal(project, proposal);
  const button = (label: string): Row[] => [buttons([label, customId(ACCEPT_PROPOSAL, project.id)])];
  const advice = proposed.check ? [] : ["Changes merge unchecked until you give `/project add` a `check`."];
  if (!proposal || proposed === project)
    return {
      lines: [...commandLines(project), ...advice],
      rows: project.setup || project.check ? button("Try them") : [],
    };
  const lines = [
    `From ${proposal.files.map((file) => quote(file)).join(" and ")}, Bobbin proposes:`,
    ...commandLines(proposed),
    ...advice,
    ...missingPrograms.map((program) => `⚠️ ${quote(program)} is not on Bobbin's PATH. Install it first.`),
  ];
  return { lines, rows: button("Use these") };
}

export const add = (projects: Projects): Action =>
  defineAction({
    name: "add",
    description: "Tie this channel to a repository",
    does: "project.add",
    options: {
      source: { type: "string", description: "A checkout on the bot's machine, or a git URL", required: true },
      name: { type: "string", description: "A short name, such as shop", required: true },
      setup: { type: "string", description: "The command that makes a new worktree ready" },
      check: { type: "string", description: "The command that a change must pass" },
    },
    async run(context, { source, name, setup, check }) {
      const given = { setup: commandFrom(setup), check: commandFrom(check) };
      const project = withCommands(projectFrom(projects, context, name, source), given);
      const inspection = await projects.inspect(project);
      const offer = await projects.offerFor(withProposal(project, inspection.proposal));
      await projects.save(project);
      const { lines, rows } = commandsPart(project, inspection);
      const added = `Added ${quote(project.id)}.`;
      const heading = offer
        ? `${added} Its tasks cannot start yet.\n${offer.text}\n`
        : `${added} Mention Bobbin here to start a task from ${quote(inspection.branch)}.`;
      return {
        text: [heading, ...(inspection.forkNote ? [inspection.forkNote] : []), ...lines].join("\n"),
        components: [...rowsOf(offer?.buttons ?? []), ...rows],
      };
    },
  });
