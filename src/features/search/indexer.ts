import { setImmediate } from "node:timers/promises";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { FrontParts } from "../../sessions/parts.ts";
import type { ChangedSession } from "../../store/repositories/text-index.ts";
import type { TextChanges } from "../../store/text-index/driver.ts";
import { headingOf, passagesOf } from "./passages.ts";

/** One step is one commit, and holds up the event loop on SQLite. */
const SESSIONS_PER_STEP = 200;
const CHARS_PER_STEP = 200_000;

/** Brings the text index up to date with the transcripts. Only the front writes passages, so they need no other lock. */
export class Indexer {
  readonly #bot: FrontParts;
  readonly #updates = new KeyedMutex();

  constructor(bot: FrontParts) {
    this.#bot = bot;
  }

  /** Resolves once the index has all that was stored before the call. */
  update(): Promise<void> {
    const { store, stopping } = this.#bot;
    return this.#updates.run("", async () => {
      try {
        await store.textIndex.installIfMissing();
        while (await this.#step()) await setImmediate();
      } catch (error) {
        stopping.throwIfAborted();
        throw error;
      }
    });
  }

  /** A step that had read a session before its deletion may have put its passages back since, or its forks'. */
  forget(sessionKey: string): Promise<void> {
    const { textIndex, copies } = this.#bot.store;
    return this.#updates.run("", async () => {
      for (const { key } of [{ key: sessionKey }, ...(await copies.listFrom(sessionKey))]) await textIndex.remove(key);
    });
  }

  /** Returns whether more is left. */
  async #step(): Promise<boolean> {
    const { textIndex } = this.#bot.store;
    const changed = await textIndex.listChanged(SESSIONS_PER_STEP);
    if (changed.length === 0) return false;
    const changes = await this.#changesFor(changed);
    await textIndex.apply(changes);
    return changed.length === SESSIONS_PER_STEP || changes.done.length < changed.length;
  }

  /** A transcript only grows, so a session is read from its last passage on. One that is cut short keeps its mark. */
  async #changesFor(changed: ChangedSession[]): Promise<TextChanges> {
    const { store, settings } = this.#bot;
    const changes: TextChanges = { stale: [], fresh: [], done: [] };
    let chars = 0;
    for (const { mark, session, lastPassage } of changed) {
      const from = session && lastPassage?.heading === headingOf(session) ? lastPassage.start : 0;
      if (lastPassage) changes.stale.push({ id: mark.id, start: from });
      const passages = session
        ? passagesOf(session, store.sessions.entriesOf(session, from), from, settings.secrets)
        : [];
      for await (const passage of passages) {
        changes.fresh.push(passage);
        chars += passage.said.length;
        if (chars > CHARS_PER_STEP && passage.start > from) return changes;
      }
      changes.done.push(mark);
      if (chars > CHARS_PER_STEP) break;
    }
    return changes;
  }
}
