import type { Project, ProjectTrial } from "../../domain/project.ts";
import type { Tables } from "../tables.ts";

/** The projects that `/project add` made, the worker that each project lives on, and the trials under way. */
export interface ProjectsRepository {
  list(): Promise<Project[]>;
  find(id: string): Promise<Project | undefined>;
  save(project: Project): Promise<void>;
  remove(id: string): Promise<void>;
  workerOf(id: string): Promise<string | undefined>;
  saveWorker(id: string, worker: string): Promise<void>;
  removeWorker(id: string): Promise<void>;
  listTrials(): Promise<ProjectTrial[]>;
  saveTrial(trial: ProjectTrial): Promise<void>;
  removeTrial(projectId: string): Promise<void>;
}

export function projectsRepository({ projects, projectWorkers, projectTrials }: Tables): ProjectsRepository {
  return {
    list: () => projects.values(),
    find: (id) => projects.get(id),
    save: (project) => projects.set(project.id, project),
    remove: (id) => projects.delete(id),
    workerOf: (id) => projectWorkers.get(id),
    saveWorker: (id, worker) => projectWorkers.set(id, worker),
    removeWorker: (id) => projectWorkers.delete(id),
    listTrials: () => projectTrials.values(),
    saveTrial: (trial) => projectTrials.set(trial.projectId, trial),
    removeTrial: (projectId) => projectTrials.delete(projectId),
  };
}
