import { Refusal } from "../../src/base/errors.ts";
import type { KeyedMutex } from "../../src/base/keyed-mutex.ts";
import { quote } from "../../src/base/text.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { isPrivatePlace, type Place } from "../../src/domain/place.ts";
import type { Project } from "../../src/domain/project.ts";
import { privatePlaceOf, type Session } from "../../src/domain/session.ts";
import type { Spawned } from "../../src/domain/spawn.ts";
import { spawnSession } from "../../src/sessions/spawn.ts";
import { type BaseFix, findBaseFix } from "../../src/tasks/checks/base-fix.ts";
import { TASKS } from "../../src/tasks/contract.ts";
import { findProject } from "../../src/tasks/projects/registry.ts";
import { startedText } from "../wording.ts";

/** Starts the task that fixes a failing base, in a channel of its project. The asker owns it, and pays. It skips their queue, since every task there would fail without it. */
function startBaseFix(context: Context, project: Project, fix: BaseFix): Promise<Spawned> {
  const { branch, commit, report } = fix;
  const task = `Fix the check, which fails on ${quote(branch)} at ${quote(commit.slice(0, 7))}`;
  return spawnSession(
    { ...context, place: channelFor(context, project) },
    { task, label: `Fix ${branch}`, thread: true, context: "isolated" },
    async () => undefined,
    { project: project.id, fixesBase: commit, skipsQueue: true, background: report },
  );
}

/** Never the asker's own thread, which may be private. */
export function channelFor({ bot, place, member }: Context, { id, channels }: Project): Place {
  const { guildId, parentId, channelId } = place;
  const here = parentId ?? channelId;
  if (guildId && channels.includes(here)) return { channelId: here, guildId };
  for (const each of channels) {
    const channel = bot.client.channels.cache.get(each);
    if (!channel || channel.isDMBased()) continue;
    if (bot.access.isOwner(member.id) || channel.permissionsFor(member.id)?.has("ViewChannel"))
      return { channelId: each, guildId: channel.guildId };
  }
  throw new Refusal(`You can see no channel of ${quote(id)}, where that task would start. Ask somebody who can.`);
}

/** Where a session works, unless that is private. */
export function threadNoteOf({ bot }: Context, session: Session): string {
  const place = bot.bindings.of(session.key)?.place;
  return place && !isPrivatePlace(place) && !privatePlaceOf(session) ? `, in <#${place.channelId}>` : "";
}

export async function projectOfButton({ bot }: Context, id: string | undefined): Promise<Project> {
  const project = await findProject(bot, id);
  if (!project) throw new Refusal("This button has lapsed: its project has been removed.");
  return project;
}

/** Starts the fix unless the project has one, and gives the reply. Every button that starts one shares `projects`. */
export async function fixBaseOnce(
  context: Context,
  projects: KeyedMutex,
  { worker, project: id }: Pick<Session, "worker" | "project">,
  plan: () => Promise<BaseFix>,
): Promise<string> {
  const project = await projectOfButton(context, id);
  return projects.run(project.id, async () => {
    const started = await findBaseFix(context.bot, worker, project.id);
    if (started) return `A task is fixing that already${threadNoteOf(context, started)}.`;
    return startedText(context.bot, await startBaseFix(context, project, await plan()));
  });
}

/** Fix main, on the card of a task that fails only as its base does. */
export function fixBaseButton(projects: KeyedMutex): Component {
  return sessionButton({
    does: "task.fix-base",
    movesMessage: true,
    async run(context, _interaction, _details, session) {
      const worker = context.bot.sessions.workerOf(session, TASKS);
      return { reply: await fixBaseOnce(context, projects, session, () => worker.planBaseFix({ key: session.key })) };
    },
  });
}
