import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** The people who have been told that they may not use the bot. */
export function strangersRepository({ seen }: Tables) {
  return {
    wasTold: async (userId: string): Promise<boolean> => (await seen.get(`stranger/${userId}`)) !== undefined,
    markTold: (userId: string): Promise<void> => seen.set(`stranger/${userId}`, true, REPLAY_WINDOW),
  };
}
