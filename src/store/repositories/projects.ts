import type { Project } from "../../domain/project.ts";
import type { Tables } from "../tables.ts";

/** The projects that `/project add` made, and the worker that each project lives on. */
export interface ProjectsRepository {
  list(): Promise<Project[]>;
  find(id: string): Promise<Project | undefined>;
  save(project: Project): Promise<void>;
  remove(id: string): Promise<void>;
  workerOf(id: string): Promise<string | undefined>;
  saveWorker(id: string, worker: string): Promise<void>;
  removeWorker(id: string): Promise<void>;
}

export function projectsRepository({ projects, projectWorkers }: Tables): ProjectsRepository {
  return {
    list: () => projects.values(),
    find: (id) => projects.get(id),
    save: (project) => projects.set(project.id, project),
    remove: (id) => projects.delete(id),
    workerOf: (id) => projectWorkers.get(id),
    saveWorker: (id, worker) => projectWorkers.set(id, worker),
    removeWorker: (id) => projectWorkers.delete(id),
  };
}
