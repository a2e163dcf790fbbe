import type { Place } from "../../domain/place.ts";
import type { Project } from "../../domain/project.ts";
import type { SpawnRequest } from "../../domain/spawn.ts";
import { defineContract } from "../../transport/contracts/contract.ts";
import type { Proposal } from "./proposals/propose.ts";

export interface Inspection {
  branch: string;
  proposal?: Proposal;
  /** What the proposal needs, and the worker's PATH lacks. */
  missingPrograms: string[];
  /** Where changes go, if the checkout is a fork. */
  forkNote?: string;
}

export type TaskBase = Required<Pick<SpawnRequest, "baseCommit" | "baseBranch">>;

/** What the front asks of a worker about a project. */
export interface ProjectsApi {
  /** Refuses unless this worker can fetch its base. It keeps a login that the source holds. */
  inspect(input: { project: Project }): Promise<Inspection>;
  fetchBase(input: { project: Project }): Promise<TaskBase>;
  /** Starts to try `setup` and `check` on the base. A card in `place` gets the result. */
  startTrial(input: { projectId: string; place: Place; startedBy: string }): Promise<void>;
  /** Why the sandbox cannot start on this worker, and the fix. */
  checkSandbox(input: object): Promise<{ problem?: string }>;
}

export interface LoginsApi {
  remove(input: { projectId: string }): Promise<void>;
}

export const LOGINS = defineContract<LoginsApi>("logins");
export const PROJECTS = defineContract<ProjectsApi>("projects");
