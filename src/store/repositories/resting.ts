import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Resting } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** Unbound sessions that wait to be archived. */
export interface RestingRepository {
  list(): Promise<Resting[]>;
  find(sessionKey: string): Promise<Resting | undefined>;
  save(record: Resting): Promise<void>;
  remove(sessionKey: string): Promise<void>;
}

export function restingRepository({ resting }: Tables): RestingRepository {
  return {
    list: () => resting.values(),
    find: (sessionKey) => resting.get(sessionIdOf(sessionKey)),
    save: (record) => resting.set(sessionIdOf(record.key), record),
    remove: (sessionKey) => resting.delete(sessionIdOf(sessionKey)),
  };
}
