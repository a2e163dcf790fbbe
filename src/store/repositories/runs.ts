import { DAY } from "../../base/clock.ts";
import type { Run } from "../../domain/run.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Tables } from "../tables.ts";

const ENDED_KEPT = 7 * DAY;

/** A run is open until it has been announced, and is then kept for a week as an ended one. */
export function runsRepository({ runs, tasks }: Tables, catalog: Catalog) {
  return {
    listOpen: (): Promise<Run[]> => runs.values(),
    findOpen: (id: string): Promise<Run | undefined> => runs.get(id),
    findEnded: (id: string): Promise<Run | undefined> => tasks.get(id),
    /** Open or ended. */
    find: async (id: string): Promise<Run | undefined> => (await runs.get(id)) ?? tasks.get(id),
    /** The open and ended runs of the sessions that these audiences reach. */
    async listFor(audiences: string[]): Promise<Run[]> {
      const ids = new Set<string>();
      // Open ones first, here and below, so that a run which ends meanwhile is not missed.
      for (const table of ["catalog_runs", "catalog_tasks"]) {
        for (const id of await catalog.select(table, "id", `audience IN (${audiences.map(() => "?")})`, ...audiences))
          ids.add(id);
      }
      const open = await runs.getMany([...ids]);
      return (await tasks.getMany([...ids])).flatMap((ended, index) => ended ?? open[index] ?? []);
    },
    saveOpen: (run: Run): Promise<void> => runs.set(run.id, run),
    saveEnded: (run: Run): Promise<void> => tasks.set(run.id, run, ENDED_KEPT),
    removeOpen: (id: string): Promise<void> => runs.delete(id),
    removeEnded: (...ids: string[]): Promise<void> => tasks.delete(...ids),
  };
}
