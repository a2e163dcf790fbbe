import { Refusal } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { quote } from "../../base/text.ts";
import type { Entry } from "../../domain/entry.ts";
import type { Place } from "../../domain/place.ts";
import { ancestorsInReach, homeOf, type Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { isDamagedSession, placeholderFor, refuseDamaged, restored } from "../damaged-session.ts";
import { DAMAGED } from "../table.ts";
import type { Tables } from "../tables.ts";
import { deleteEntries, entriesFrom, Transcript } from "../transcript.ts";
import { lastThreadKeyOf } from "./bindings.ts";

/** Stored sessions, by key. Nothing is cached, so a session that is not in use takes no memory. */
export class SessionsRepository {
  readonly #tables: Tables;
  readonly #writes = new KeyedMutex();

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  async find(key: string): Promise<Session | undefined> {
    return (await this.findAll([key]))[0];
  }

  /** By the id that buttons and `/subagents info` carry. */
  findById(id: string): Promise<Session | undefined> {
    return this.#tables.sessions.get(id);
  }

  async findAll(keys: Iterable<string>): Promise<Session[]> {
    const unique = [...new Set(keys)];
    const rows = await this.#tables.sessions.inspect(unique.map(sessionIdOf));
    const sessions: Session[] = [];
    for (const [index, key] of unique.entries()) {
      const row = rows[index];
      if (row) sessions.push(row === DAMAGED || row.key !== key ? await this.#placeholderFor(key) : row);
    }
    return sessions;
  }

  async get(key: string): Promise<Session> {
    const session = await this.find(key);
    if (!session) throw new Refusal(`There is no session ${quote(key)}.`);
    return session;
  }

  /** Gives the session that is already stored under the key, if there is one. */
  create(session: Session): Promise<Session> {
    return this.#writes.run(session.key, async () => (await this.find(session.key)) ?? this.#save(session));
  }

  update(key: string, change: (session: Session) => Partial<Session>): Promise<Session> {
    return this.#writes.run(key, async () => {
      const session = await this.get(key);
      return this.#save({ ...session, ...change(session) });
    });
  }

  /** For a relative, which may have been deleted. */
  updateIfStored(key: string, change: (session: Session) => Partial<Session>): Promise<void> {
    return this.#writes.run(key, async () => {
      const session = await this.find(key);
      if (session) await this.#save({ ...session, ...change(session) });
    });
  }

  /** Writes over a damaged record. */
  async restore(placeholder: Session): Promise<void> {
    await this.#save(restored(placeholder));
  }

  delete(key: string): Promise<void> {
    return this.#tables.sessions.delete(sessionIdOf(key));
  }

  /** Safe to repeat, as the record goes last. */
  async deleteWithTranscript(key: string): Promise<void> {
    await deleteEntries(this.#tables.entries, key);
    await this.#tables.directory.delete(lastThreadKeyOf(key));
    await this.#writes.run(key, () => this.delete(key));
  }

  /** The thread that the session is bound to. */
  async threadOf(key: string): Promise<Place | undefined> {
    return (await this.#tables.bindings.get(sessionIdOf(key)))?.place;
  }

  /** Its own thread, else that of its nearest ancestor, else where its tree was started. */
  async nearestPlaceOf(session: Session): Promise<Place> {
    for (const key of [session.key, ...ancestorsInReach(session)]) {
      const place = await this.threadOf(key);
      if (place) return place;
    }
    return homeOf(session);
  }

  /** For reading. It refuses a conversation of which a part is missing. */
  async wholeTranscriptOf(session: Session, from = session.firstEntry): Promise<Transcript> {
    const transcript = await this.transcriptOf(session, from);
    refuseDamaged(session, transcript);
    return transcript;
  }

  transcriptOf({ key, firstEntry }: Session, from = firstEntry): Promise<Transcript> {
    return Transcript.load(this.#tables.entries, key, from);
  }

  /** With their indexes, also those before a reset. Damaged ones are left out. */
  entriesOf({ key }: Session, from = 0): AsyncIterable<[index: number, entry: Entry]> {
    return entriesFrom(this.#tables.entries, key, from);
  }

  async #placeholderFor(key: string): Promise<Session> {
    const binding = await this.#tables.bindings.get(sessionIdOf(key));
    const [latestWorker] = (await this.#tables.workers.all()).sort(([, a], [, b]) => b - a);
    return placeholderFor(key, binding?.worker ?? latestWorker?.[0] ?? "", binding);
  }

  async #save(session: Session): Promise<Session> {
    if (!isDamagedSession(session)) await this.#tables.sessions.set(sessionIdOf(session.key), session);
    return session;
  }
}
