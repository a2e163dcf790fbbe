import type { ProjectTrial } from "../../domain/project.ts";
import type { Tables } from "../tables.ts";
import { byId } from "./by-id.ts";

/** The projects that `/project add` made, the worker that each project lives on, and the trials under way. */
export function projectsRepository({ projects, projectWorkers, projectTrials }: Tables) {
  return {
    ...byId(projects),
    workerOf: (id: string): Promise<string | undefined> => projectWorkers.get(id),
    saveWorker: (id: string, worker: string): Promise<void> => projectWorkers.set(id, worker),
    removeWorker: (id: string): Promise<void> => projectWorkers.delete(id),
    listTrials: (): Promise<ProjectTrial[]> => projectTrials.values(),
    saveTrial: (trial: ProjectTrial): Promise<void> => projectTrials.set(trial.projectId, trial),
    removeTrial: (projectId: string): Promise<void> => projectTrials.delete(projectId),
  };
}
