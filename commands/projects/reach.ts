import type { Context } from "../../src/discord/interactions/command.ts";
import type { Project } from "../../src/domain/project.ts";
import type { Projects } from "../../src/tasks/projects/projects.ts";

/** The owner reaches all. Anybody else reaches those with a channel in this server that they can see. */
export function projectsInReach(projects: Pick<Projects, "all">, { bot, place, member }: Context): Project[] {
  const { channels } = bot.client.guilds.cache.get(place.guildId ?? "") ?? {};
  const isSeen = (id: string): boolean =>
    channels?.cache.get(id)?.permissionsFor(member.id)?.has("ViewChannel") ?? false;
  return projects.all.filter((project) => bot.access.isOwner(member.id) || project.channels.some(isSeen));
}
