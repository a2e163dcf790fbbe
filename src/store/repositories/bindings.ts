import type { Binding, Timers } from "../../domain/binding.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

export const lastThreadKeyOf = (sessionKey: string): string => `threads/${sessionIdOf(sessionKey)}`;

const heldKeyOf = (threadId: string): string => `held/${threadId}`;

/** Which thread goes to which session, and the default timers of channels and servers. */
export function bindingsRepository({ bindings, timers, directory }: Tables) {
  return {
    list: (): Promise<Binding[]> => bindings.values(),
    save: (binding: Binding): Promise<void> => bindings.set(sessionIdOf(binding.sessionKey), binding),
    async remove({ sessionKey, place }: Binding): Promise<void> {
      await directory.set(lastThreadKeyOf(sessionKey), [place.channelId]);
      if (await directory.get(heldKeyOf(place.channelId))) await directory.delete(heldKeyOf(place.channelId));
      await bindings.delete(sessionIdOf(sessionKey));
    },
    /** The id of the thread that the session was last unbound from. */
    lastThreadOf: async (sessionKey: string): Promise<string | undefined> =>
      (await directory.get(lastThreadKeyOf(sessionKey)))?.[0],
    /** The ids of the messages that were written in a thread since it was last unbound, and wait for Resume. */
    heldMessages: async (threadId: string): Promise<string[]> => (await directory.get(heldKeyOf(threadId))) ?? [],
    saveHeldMessages: (threadId: string, ids: string[]): Promise<void> =>
      directory.set(heldKeyOf(threadId), ids, REPLAY_WINDOW),
    listDefaultTimers: (): Promise<[channelOrGuildId: string, Timers][]> => timers.all(),
    saveDefaultTimers: (id: string, defaults: Timers): Promise<void> => timers.set(id, defaults),
  };
}
