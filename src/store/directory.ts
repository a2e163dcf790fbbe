import { basename } from "node:path";
import { idFrom } from "../base/ids.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { type Place, scopeOf } from "../domain/place.ts";
import type { Session, Worktree } from "../domain/session.ts";
import type { SessionsRepository } from "./repositories/sessions.ts";
import type { Store } from "./store.ts";

/** An older session is still found by its key, its run id or its thread. */
export const LIST_LENGTH = 200;

export const lists = {
  /** What people spawned in a channel. */
  startedAt: (place: Place): string => `place/${scopeOf(place).channelId}`,
  startedBy: (userId: string, { guildId, channelId }: Place): string => `person/${userId}/${guildId ?? channelId}`,
  spawned: "spawned",
  /** The sessions of channels and DMs. */
  conversations: "conversations",
  /** The sessions that took over one conversation of a coding agent's. The first has it now. */
  holders: (agentSessionId: string): string => `holders/${idFrom(agentSessionId)}`,
  /** The sessions that work in a worktree. */
  sharing: (worker: string, { path }: Worktree): string => `worktree/${worker}/${basename(path)}`,
  /** Not sessions, but the folders that a worker's sessions have worked in. */
  folders: (worker: string): string => `folders/${worker}`,
};

export function withLatest(list: string[], item: string): string[] {
  return [item, ...list.filter((other) => other !== item)].slice(0, LIST_LENGTH);
}

/** Short lists of the latest sessions, so that no command scans them all. Each list has one writing process. */
export class Directory {
  readonly #store: Store;
  readonly #records: SessionsRepository;
  readonly #writes = new KeyedMutex();

  constructor(store: Store, records: SessionsRepository) {
    this.#store = store;
    this.#records = records;
  }

  async read(list: string): Promise<string[]> {
    return (await this.#store.tables.directory.get(list)) ?? [];
  }

  add(list: string, item: string): Promise<void> {
    return this.#writes.run(list, async () => {
      const items = await this.read(list);
      if (items[0] !== item) await this.#store.tables.directory.set(list, withLatest(items, item));
    });
  }

  /** The sessions with all that they spawned: the newest tree first, and under each parent its children in order. */
  async withDescendants(keys: string[]): Promise<Session[]> {
    const found = new Map<string, Session>();
    const visit = async (level: Session[]): Promise<void> => {
      for (const session of level) {
        if (found.has(session.key)) continue;
        found.set(session.key, session);
        await visit(await this.#records.findAll(session.children.toReversed()));
      }
    };
    const given = (await this.#records.findAll(keys)).sort((a, b) => b.createdAt - a.createdAt);
    // One that is given along with an ancestor comes under that.
    const parents = new Set(keys);
    await visit(given.filter(({ lineage }) => !lineage.some((key) => parents.has(key))));
    await visit(given);
    return [...found.values()];
  }
}
