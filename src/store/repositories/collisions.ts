import type { Findings } from "../../domain/collision.ts";
import type { Tables } from "../tables.ts";

/** How each project's open tasks stand to each other and to the base. */
export interface CollisionsRepository {
  findingsOf(worker: string, project: string): Promise<Findings>;
  saveFindings(worker: string, project: string, findings: Findings): Promise<void>;
}

export function collisionsRepository({ collisions }: Tables): CollisionsRepository {
  return {
    findingsOf: async (worker, project) =>
      (await collisions.get(`${worker}/${project}`)) ?? { tasks: {}, collisions: [] },
    saveFindings: (worker, project, findings) => collisions.set(`${worker}/${project}`, findings),
  };
}
