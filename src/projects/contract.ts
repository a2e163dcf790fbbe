import type { Project } from "../domain/project.ts";
import { defineContract } from "../transport/contracts/contract.ts";

export interface Inspection extends Pick<Project, "setup" | "check"> {
  branch: string;
  /** The lock file that `setup` and `check` are proposed from. */
  lockFile?: string;
}

/** What the front asks of a worker about a project. */
export interface ProjectsApi {
  /** Refuses unless this worker can fetch its base. */
  inspect(input: { project: Project }): Promise<Inspection>;
}

export const PROJECTS = defineContract<ProjectsApi>("projects");
