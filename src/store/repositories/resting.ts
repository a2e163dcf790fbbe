import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Resting } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** Unbound sessions that wait to be archived. */
export function restingRepository({ resting }: Tables) {
  return {
    list: (): Promise<Resting[]> => resting.values(),
    find: (sessionKey: string): Promise<Resting | undefined> => resting.get(sessionIdOf(sessionKey)),
    save: (record: Resting): Promise<void> => resting.set(sessionIdOf(record.key), record),
    remove: (sessionKey: string): Promise<void> => resting.delete(sessionIdOf(sessionKey)),
  };
}
