import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { withLatest } from "../../base/latest.ts";
import type { Tables } from "../tables.ts";

/** What is remembered of each worker. */
export interface WorkersRepository {
  /** Of all that have ever started. */
  names(): Promise<string[]>;
  lastStartOf(worker: string): Promise<number | undefined>;
  saveStart(worker: string, at: number): Promise<void>;
  /** The latest folders that its sessions have worked in. */
  foldersOf(worker: string): Promise<string[]>;
  addFolder(worker: string, folder: string): Promise<void>;
}

export function workersRepository({ workers, directory }: Tables): WorkersRepository {
  const writes = new KeyedMutex();
  const foldersOf = async (worker: string): Promise<string[]> => (await directory.get(`folders/${worker}`)) ?? [];
  return {
    names: async () => (await workers.all()).map(([name]) => name),
    lastStartOf: (worker) => workers.get(worker),
    saveStart: (worker, at) => workers.set(worker, at),
    foldersOf,
    addFolder: (worker, folder) =>
      writes.run(worker, async () => {
        const folders = await foldersOf(worker);
        if (folders[0] !== folder) await directory.set(`folders/${worker}`, withLatest(folders, folder));
      }),
  };
}
