import type { Change, DueChange } from "../../domain/change.ts";
import type { Tables } from "../tables.ts";

/** The work in each worktree. */
export interface ChangesRepository {
  find(id: string): Promise<Change | undefined>;
  findAll(ids: string[]): Promise<Change[]>;
  save(change: Change): Promise<void>;
  remove(id: string): Promise<void>;
  listDue(): Promise<DueChange[]>;
  saveDue(due: DueChange): Promise<void>;
  removeDue(id: string): Promise<void>;
}

export function changesRepository({ changes, dueChanges }: Tables): ChangesRepository {
  return {
    find: (id) => changes.get(id),
    findAll: async (ids) => (await changes.getMany(ids)).flatMap((change) => change ?? []),
    save: (change) => changes.set(change.id, change),
    remove: (id) => changes.delete(id),
    listDue: () => dueChanges.values(),
    saveDue: (due) => dueChanges.set(due.id, due),
    removeDue: (id) => dueChanges.delete(id),
  };
}
