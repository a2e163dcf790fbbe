import type { WaitingMail } from "../../domain/mail.ts";
import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** Mail whose turn has not ended, and the ids of mail that is done with. */
export function mailRepository({ mail, seen }: Tables) {
  return {
    listWaiting: (): Promise<WaitingMail[]> => mail.values(),
    findWaiting: (id: string): Promise<WaitingMail | undefined> => mail.get(id),
    isWaiting: async (id: string): Promise<boolean> => (await mail.get(id)) !== undefined,
    isHandled: async (id: string): Promise<boolean> => (await seen.get(id)) !== undefined,
    save: (waiting: WaitingMail): Promise<void> => mail.set(waiting.id, waiting),
    markHandled: (...ids: string[]): Promise<void> =>
      seen.setMany(
        ids.map((id) => [id, true]),
        REPLAY_WINDOW,
      ),
    remove: (...ids: string[]): Promise<void> => mail.delete(...ids),
  };
}
