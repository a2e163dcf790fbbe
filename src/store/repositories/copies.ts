import { idFrom } from "../../base/ids.ts";
import type { Entry } from "../../domain/entry.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Copy } from "../schema.ts";
import type { Table } from "../table.ts";
import type { Tables } from "../tables.ts";
import { entriesFrom } from "../transcript.ts";

const ERASED_SUMMARY = "The earlier part of this conversation was deleted.";

/** The sessions that were given what was said in others, so that a deletion can follow it there. */
export function copiesRepository({ copies, entries }: Tables, catalog: Catalog) {
  return {
    find: (sessionKey: string): Promise<Copy | undefined> => copies.get(sessionIdOf(sessionKey)),
    /** Direct or not. */
    async listFrom(sourceKey: string): Promise<Copy[]> {
      const ids = await catalog.select("catalog_copies", "id", "origin = ?", sessionIdOf(sourceKey));
      return (await copies.getMany(ids)).flatMap((copy) => copy ?? []);
    },
    save: (copy: Copy): Promise<void> => copies.set(sessionIdOf(copy.key), copy),
    remove: (sessionKey: string): Promise<void> => copies.delete(sessionIdOf(sessionKey)),
    /** Whether the entries that a fork inherited are gone. */
    isErased: async ({ key }: Copy): Promise<boolean> =>
      (await entries.get(`${sessionIdOf(key)}/0`))?.kind === "erased",
    erase: (copy: Copy): Promise<void> => eraseInherited(entries, copy),
  };
}

/** Takes out of a fork's transcript what it inherited, each undo's repeat of that, and its summaries. No index moves. */
export async function eraseInherited(table: Table<Entry>, { key, entries: inherited = 0 }: Copy): Promise<void> {
  const digests = new Set<string>();
  const changed: [string, Entry][] = [];
  let lastRepeat = -1;
  for await (const [index, entry] of entriesFrom(table, key, 0)) {
    const row = `${sessionIdOf(key)}/${index}`;
    const digest = idFrom(JSON.stringify(entry));
    if (index < inherited) digests.add(digest);
    if (index < inherited || (index <= lastRepeat && digests.has(digest))) changed.push([row, { kind: "erased" }]);
    else if (entry.kind === "cut") {
      lastRepeat = index + (entry.repeats ?? 0);
      if (entry.summary) changed.push([row, { ...entry, summary: ERASED_SUMMARY }]);
    }
  }
  // Backwards, so that after a crash the originals are still there to tell the repeats by.
  await table.setMany(changed.reverse());
}
