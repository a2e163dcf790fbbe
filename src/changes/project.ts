import type { Project } from "../domain/project.ts";
import type { Session } from "../domain/session.ts";
import { findProject } from "../projects/registry.ts";
import type { Services } from "../transport/services.ts";

/** A session whose project has been removed goes on as one outside any. */
export function projectOf(services: Services, { project }: Session): Promise<Project | undefined> {
  return findProject(services, project);
}
