import type { Binding, Timers } from "../../domain/binding.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";

import type { Tables } from "../tables.ts";

export const lastThreadKeyOf = (sessionKey: string): string => `threads/${sessionIdOf(sessionKey)}`;

/** Which thread goes to which session, and the default timers of channels and servers. */
export interface BindingsRepository {
  list(): Promise<Binding[]>;
  save(binding: Binding): Promise<void>;
  remove(binding: Binding): Promise<void>;
  /** The id of the thread that the session was last unbound from. */
  lastThreadOf(sessionKey: string): Promise<string | undefined>;
  listDefaultTimers(): Promise<[channelOrGuildId: string, Timers][]>;
  saveDefaultTimers(channelOrGuildId: string, timers: Timers): Promise<void>;
}

export function bindingsRepository({ bindings, timers, directory }: Tables): BindingsRepository {
  return {
    list: () => bindings.values(),
    save: (binding) => bindings.set(sessionIdOf(binding.sessionKey), binding),
    async remove({ sessionKey, place }) {
      await directory.set(lastThreadKeyOf(sessionKey), [place.channelId]);
      await bindings.delete(sessionIdOf(sessionKey));
    },
    lastThreadOf: async (sessionKey) => (await directory.get(lastThreadKeyOf(sessionKey)))?.[0],
    listDefaultTimers: () => timers.all(),
    saveDefaultTimers: (id, defaults) => timers.set(id, defaults),
  };
}
