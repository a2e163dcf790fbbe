import type { Binding, Timers } from "../../domain/binding.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";

import type { Tables } from "../tables.ts";

/** Which thread goes to which session, and the default timers of channels and servers. */
export interface BindingsRepository {
  list(): Promise<Binding[]>;
  save(binding: Binding): Promise<void>;
  remove(sessionKey: string): Promise<void>;
  listDefaultTimers(): Promise<[channelOrGuildId: string, Timers][]>;
  saveDefaultTimers(channelOrGuildId: string, timers: Timers): Promise<void>;
}

export function bindingsRepository({ bindings, timers }: Tables): BindingsRepository {
  return {
    list: () => bindings.values(),
    save: (binding) => bindings.set(sessionIdOf(binding.sessionKey), binding),
    remove: (sessionKey) => bindings.delete(sessionIdOf(sessionKey)),
    listDefaultTimers: () => timers.all(),
    saveDefaultTimers: (id, defaults) => timers.set(id, defaults),
  };
}
