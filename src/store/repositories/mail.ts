import type { WaitingMail } from "../../domain/mail.ts";
import { REPLAY_WINDOW } from "../schema.ts";

import type { Tables } from "../tables.ts";

/** Mail whose turn has not ended, and the ids of mail that is done with. */
export interface MailRepository {
  listWaiting(): Promise<WaitingMail[]>;
  findWaiting(id: string): Promise<WaitingMail | undefined>;
  isWaiting(id: string): Promise<boolean>;
  isHandled(id: string): Promise<boolean>;
  save(mail: WaitingMail): Promise<void>;
  markHandled(...ids: string[]): Promise<void>;
  remove(...ids: string[]): Promise<void>;
}

export function mailRepository({ mail, seen }: Tables): MailRepository {
  return {
    listWaiting: () => mail.values(),
    findWaiting: (id) => mail.get(id),
    isWaiting: async (id) => (await mail.get(id)) !== undefined,
    isHandled: async (id) => (await seen.get(id)) !== undefined,
    save: (waiting) => mail.set(waiting.id, waiting),
    markHandled: (...ids) =>
      seen.setMany(
        ids.map((id) => [id, true]),
        REPLAY_WINDOW,
      ),
    remove: (...ids) => mail.delete(...ids),
  };
}
