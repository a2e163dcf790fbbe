import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { Tables } from "../tables.ts";

const MOST_KEPT = 200;

/** What is remembered of each worker. */
export function workersRepository({ workers, directory }: Tables) {
  const writes = new KeyedMutex();
  const foldersOf = async (worker: string): Promise<string[]> => (await directory.get(`folders/${worker}`)) ?? [];
  return {
    /** Of all that have ever started. */
    names: async (): Promise<string[]> => (await workers.all()).map(([name]) => name),
    lastStartOf: (worker: string): Promise<number | undefined> => workers.get(worker),
    saveStart: (worker: string, at: number): Promise<void> => workers.set(worker, at),
    /** The latest folders that its sessions have worked in. */
    foldersOf,
    addFolder: (worker: string, folder: string): Promise<void> =>
      writes.run(worker, async () => {
        const folders = await foldersOf(worker);
        if (folders[0] !== folder) await directory.set(`folders/${worker}`, withLatest(folders, folder));
      }),
  };
}

/** The list with `item` first, and without its oldest items once it is long. */
function withLatest(list: string[], item: string): string[] {
  return [item, ...list.filter((other) => other !== item)].slice(0, MOST_KEPT);
}
