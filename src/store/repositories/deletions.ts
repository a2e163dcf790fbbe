import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Deletion } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** Deletions of sessions that are under way. */
export interface DeletionsRepository {
  list(): Promise<Deletion[]>;
  save(deletion: Deletion): Promise<void>;
  remove(sessionKey: string): Promise<void>;
}

export function deletionsRepository({ deletions }: Tables): DeletionsRepository {
  return {
    list: () => deletions.values(),
    save: (deletion) => deletions.set(sessionIdOf(deletion.key), deletion),
    remove: (sessionKey) => deletions.delete(sessionIdOf(sessionKey)),
  };
}
