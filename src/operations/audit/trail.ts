import { idFrom, sequence } from "../../base/ids.ts";
import { hideUrlLogins } from "../../base/secrets.ts";
import { shorten } from "../../base/text.ts";
import {
  type AuditEntry,
  type AuditEvent,
  DELETED_SESSION,
  withoutSession,
  withoutTypedWords,
} from "../../domain/audit.ts";
import type { Services } from "../../transport/services.ts";

const LONGEST_TEXT = 8000;

export type NewEntry = AuditEvent & Pick<AuditEntry, "userId" | "place" | "session" | "audiences">;

/** Writes the audit trail. An entry is known by its cause, so writing it again makes no second one. */
export class Trail {
  readonly #services: Services;
  readonly #nextOrder = sequence();

  constructor(services: Services) {
    this.#services = services;
  }

  /** An entry that is written again keeps its time. */
  async record(cause: string, entry: NewEntry): Promise<void> {
    const { store, clock } = this.#services;
    const id = idFrom("audit", cause);
    const earlier = await store.audit.find(id);
    const { at, order } = earlier ?? { at: clock.now(), order: this.#nextOrder() };
    // An act can outlast its session, as a deletion does.
    const kept = withoutTypedWords(earlier?.session?.name === DELETED_SESSION ? withoutSession(entry) : entry);
    await store.audit.save({ id, at, order, ...this.#withoutSecrets(kept) });
  }

  /** For something that turned out not to happen. */
  withdraw(cause: string): Promise<void> {
    return this.#services.store.audit.remove(idFrom("audit", cause));
  }

  #withoutSecrets(entry: NewEntry): NewEntry {
    const { secrets } = this.#services.settings;
    const clean = (text: string): string => shorten(hideUrlLogins(secrets.hide(text)), LONGEST_TEXT);
    return JSON.parse(JSON.stringify(entry, (_, value: unknown) => (typeof value === "string" ? clean(value) : value)));
  }
}
