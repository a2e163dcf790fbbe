import { REPLAY_WINDOW } from "../schema.ts";

import type { Tables } from "../tables.ts";

/** The people who have been told that they may not use the bot. */
export interface StrangersRepository {
  wasTold(userId: string): Promise<boolean>;
  markTold(userId: string): Promise<void>;
}

export function strangersRepository({ seen }: Tables): StrangersRepository {
  return {
    wasTold: async (userId) => (await seen.get(`stranger/${userId}`)) !== undefined,
    markTold: (userId) => seen.set(`stranger/${userId}`, true, REPLAY_WINDOW),
  };
}
