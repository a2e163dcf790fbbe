import type { Place } from "../../domain/place.ts";
import type { Project } from "../../domain/project.ts";
import type { Services } from "../../transport/services.ts";

type Sources = Pick<Services, "settings" | "store">;

export function configuredProjects({ settings }: Pick<Services, "settings">): Project[] {
  // The forge's token stays in the settings.
  return Object.entries(settings.config.projects).map(([id, { forge: _, ...entry }]) => ({ id, ...entry }));
}

/** The config's, then those of `/project add`. Where both have a name or a channel, the config wins. */
export async function allProjects(services: Sources): Promise<Project[]> {
  const configured = configuredProjects(services);
  const added = await services.store.projects.list();
  return [...configured, ...added.filter(({ id }) => !configured.some((project) => project.id === id))];
}

/** Sessions outlive their project, so there may be none. */
export async function findProject(services: Sources, id: string | undefined): Promise<Project | undefined> {
  if (id === undefined) return undefined;
  return configuredProjects(services).find((project) => project.id === id) ?? services.store.projects.find(id);
}

/** A thread counts as its parent channel. */
export function projectAt(projects: Project[], { channelId, parentId }: Place): Project | undefined {
  return projects.find(({ channels }) => channels.includes(parentId ?? channelId));
}
