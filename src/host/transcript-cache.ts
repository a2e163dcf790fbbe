import { type Cancel, type Clock, MINUTE } from "../base/clock.ts";
import type { Session } from "../domain/session.ts";
import type { SessionsRepository } from "../store/repositories/sessions.ts";
import type { Transcript } from "../store/transcript.ts";

const KEPT_FOR = 5 * MINUTE;

/**
 * Keeps a session's transcript in memory for a while after its last use, so that a follow-up reads nothing. After that
 * it stays known for as long as anybody holds it, as a coding agent does between turns: two copies would write over
 * each other's entries.
 */
export class TranscriptCache {
  readonly #kept = new Map<string, { transcript: Transcript; cancelExpiry: Cancel }>();
  readonly #known = new Map<string, WeakRef<Transcript>>();
  readonly #collected = new FinalizationRegistry<string>((key) => {
    if (!this.#known.get(key)?.deref()) this.#known.delete(key);
  });
  readonly #clock: Clock;
  readonly #sessions: SessionsRepository;
  #closed = false;

  constructor(clock: Clock, sessions: SessionsRepository) {
    this.#clock = clock;
    this.#sessions = sessions;
  }

  async of(session: Session): Promise<Transcript> {
    const { key } = session;
    const transcript = this.#known.get(key)?.deref() ?? (await this.#load(session));
    this.#evict(key);
    if (this.#closed) return transcript;
    this.#kept.set(key, { transcript, cancelExpiry: this.#clock.after(KEPT_FOR, () => this.#evict(key)) });
    return transcript;
  }

  forget(key: string): void {
    this.#evict(key);
    this.#known.delete(key);
  }

  close(): void {
    this.#closed = true;
    for (const key of this.#kept.keys()) this.#evict(key);
  }

  async #load(session: Session): Promise<Transcript> {
    const transcript = await this.#sessions.transcriptOf(session);
    this.#known.set(session.key, new WeakRef(transcript));
    this.#collected.register(transcript, session.key);
    return transcript;
  }

  #evict(key: string): void {
    this.#kept.get(key)?.cancelExpiry();
    this.#kept.delete(key);
  }
}
