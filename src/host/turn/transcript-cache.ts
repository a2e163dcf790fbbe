import { type Cancel, type Clock, MINUTE } from "../../base/clock.ts";
import type { Session } from "../../domain/session.ts";
import type { Records } from "../../store/sessions.ts";
import type { Transcript } from "../../store/transcript.ts";

const KEPT_FOR = 5 * MINUTE;

/** Keeps a session's transcript in memory for a while after its last use, so that a follow-up reads nothing. */
export class TranscriptCache {
  readonly #cached = new Map<string, { transcript: Transcript; cancelExpiry: Cancel }>();
  readonly #clock: Clock;
  readonly #records: Records;
  #closed = false;

  constructor(clock: Clock, records: Records) {
    this.#clock = clock;
    this.#records = records;
  }

  async of(session: Session): Promise<Transcript> {
    const { key } = session;
    const transcript = this.#cached.get(key)?.transcript ?? (await this.#records.transcriptOf(session));
    this.forget(key);
    if (this.#closed) return transcript;
    this.#cached.set(key, { transcript, cancelExpiry: this.#clock.after(KEPT_FOR, () => this.forget(key)) });
    return transcript;
  }

  forget(key: string): void {
    this.#cached.get(key)?.cancelExpiry();
    this.#cached.delete(key);
  }

  close(): void {
    this.#closed = true;
    for (const key of this.#cached.keys()) this.forget(key);
  }
}
