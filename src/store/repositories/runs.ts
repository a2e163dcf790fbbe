import { DAY } from "../../base/clock.ts";
import type { Run } from "../../domain/run.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Tables } from "../tables.ts";

const ENDED_KEPT = 7 * DAY;

/** A run is open until it has been announced, and is then kept for a week as an ended one. */
export interface RunsRepository {
  listOpen(): Promise<Run[]>;
  findOpen(id: string): Promise<Run | undefined>;
  findEnded(id: string): Promise<Run | undefined>;
  /** Open or ended. */
  find(id: string): Promise<Run | undefined>;
  /** The open and ended runs of the sessions that these audiences reach. */
  listFor(audiences: string[]): Promise<Run[]>;
  saveOpen(run: Run): Promise<void>;
  saveEnded(run: Run): Promise<void>;
  removeOpen(id: string): Promise<void>;
  removeEnded(...ids: string[]): Promise<void>;
}

export function runsRepository({ runs, tasks }: Tables, catalog: Catalog): RunsRepository {
  return {
    listOpen: () => runs.values(),
    findOpen: (id) => runs.get(id),
    findEnded: (id) => tasks.get(id),
    find: async (id) => (await runs.get(id)) ?? tasks.get(id),
    async listFor(audiences) {
      const ids = new Set<string>();
      // Open ones first, here and below, so that a run which ends meanwhile is not missed.
      for (const table of ["catalog_runs", "catalog_tasks"]) {
        for (const id of await catalog.select(table, "id", `audience IN (${audiences.map(() => "?")})`, ...audiences))
          ids.add(id);
      }
      const open = await runs.getMany([...ids]);
      return (await tasks.getMany([...ids])).flatMap((ended, index) => ended ?? open[index] ?? []);
    },
    saveOpen: (run) => runs.set(run.id, run),
    saveEnded: (run) => tasks.set(run.id, run, ENDED_KEPT),
    removeOpen: (id) => runs.delete(id),
    removeEnded: (...ids) => tasks.delete(...ids),
  };
}
