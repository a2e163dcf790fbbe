import type { Tables } from "../tables.ts";

/** The damaged rows whose channels have been told. A row stays until it is written again, so the mark never expires. */
export interface DamageRepository {
  wasTold(noticeId: string): Promise<boolean>;
  markTold(noticeId: string): Promise<void>;
}

export function damageRepository({ seen }: Tables): DamageRepository {
  return {
    wasTold: async (noticeId) => (await seen.get(noticeId)) !== undefined,
    markTold: (noticeId) => seen.set(noticeId, true),
  };
}
