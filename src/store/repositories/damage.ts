import type { Tables } from "../tables.ts";

/** The damaged rows whose channels have been told. A row stays until it is written again, so the mark never expires. */
export function damageRepository({ seen }: Tables) {
  return {
    wasTold: async (noticeId: string): Promise<boolean> => (await seen.get(noticeId)) !== undefined,
    markTold: (noticeId: string): Promise<void> => seen.set(noticeId, true),
  };
}
