import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Deletion } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** Deletions of sessions that are under way. */
export interface DeletionsRepository {
  list(): Promise<Deletion[]>;
  save(deletion: Deletion): Promise<void>;
  /** The catalog drops the session's name now, and not at the next listing. */
  finish(sessionKey: string): Promise<void>;
}

export function deletionsRepository({ deletions }: Tables, catalog: Catalog): DeletionsRepository {
  return {
    list: () => deletions.values(),
    save: (deletion) => deletions.set(sessionIdOf(deletion.key), deletion),
    async finish(sessionKey) {
      await catalog.update();
      await deletions.delete(sessionIdOf(sessionKey));
    },
  };
}
