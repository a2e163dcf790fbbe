import { Refusal } from "../errors.ts";
import { Lanes } from "../lanes.ts";
import type { Store } from "../store/store.ts";
import { quote } from "../text.ts";
import { sessionIdOf } from "./keys.ts";
import type { Place } from "./place.ts";
import type { Session } from "./session.ts";
import { Transcript } from "./transcript.ts";

/** Stored sessions, by key. Nothing is cached, so a session that is not in use takes no memory. */
export class Records {
  readonly #store: Store;
  readonly #writes = new Lanes();

  constructor(store: Store) {
    this.#store = store;
  }

  find(key: string): Promise<Session | undefined> {
    return this.#store.sessions.get(sessionIdOf(key));
  }

  async findAll(keys: Iterable<string>): Promise<Session[]> {
    const sessions = await this.#store.sessions.getMany([...new Set(keys)].map(sessionIdOf));
    return sessions.filter((session) => session !== undefined);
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

  delete(key: string): Promise<void> {
    return this.#store.sessions.delete(sessionIdOf(key));
  }

  /** The thread that the session is bound to. */
  async threadOf(key: string): Promise<Place | undefined> {
    return (await this.#store.bindings.get(sessionIdOf(key)))?.place;
  }

  transcriptOf({ key, firstEntry }: Session, from = firstEntry): Promise<Transcript> {
    return Transcript.load(this.#store.entries, key, from);
  }

  async #save(session: Session): Promise<Session> {
    await this.#store.sessions.set(sessionIdOf(session.key), session);
    return session;
  }
}
