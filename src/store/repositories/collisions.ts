import type { Findings } from "../../domain/collision.ts";
import type { Tables } from "../tables.ts";

/** How each project's open tasks stand to each other and to the base. */
export function collisionsRepository({ collisions }: Tables) {
  return {
    findingsOf: async (worker: string, project: string): Promise<Findings> =>
      (await collisions.get(`${worker}/${project}`)) ?? { tasks: {}, collisions: [] },
    saveFindings: (worker: string, project: string, findings: Findings): Promise<void> =>
      collisions.set(`${worker}/${project}`, findings),
  };
}
