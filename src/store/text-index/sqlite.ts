import type { KeyvSqlite } from "@keyv/sqlite";
import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import { commitTogether, replaceTables, type Statement } from "../sqlite-transaction.ts";
import { PASSAGES, TEXT_INDEX_VERSION, TEXT_MARKS, type TextIndexDriver } from "./driver.ts";

const TERMS = "text_terms";
const TABLES = [TEXT_MARKS, PASSAGES, TERMS];
const EVENTS = { INSERT: "new", UPDATE: "new", DELETE: "old" };
/** FTS5 gives rows cheaply only in the order of their ids, so an id starts with its time. The rest tells equals apart. */
const IDS_PER_MS = 2 ** 20;
const NO_FTS5 = "This Node's SQLite has no full-text index (FTS5). Run Bobbin on Node 24 or later to search.";

const partRows = z.array(z.object({ type: z.string(), name: z.string(), owner: z.string() }));
const triggerName = (event: string): string => `text_mark_${event}_${TEXT_INDEX_VERSION}`;
const joined = (terms: string[], operator: string): string => `(${terms.map((term) => `"${term}"`).join(operator)})`;

const CREATION = [
  `CREATE TABLE ${TEXT_MARKS} (id text PRIMARY KEY, stamp text) WITHOUT ROWID`,
  `CREATE TABLE ${PASSAGES} (row integer PRIMARY KEY, id text, start int, heading text, words text, said text,
    UNIQUE (id, start))`,
  // The terms come ready-made, and `ascii` leaves them as they are.
  `CREATE VIRTUAL TABLE ${TERMS} USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize=ascii)`,
  ...Object.entries(EVENTS).map(
    ([event, row]) => `CREATE TRIGGER ${triggerName(event)} AFTER ${event} ON sessions BEGIN
      INSERT INTO ${TEXT_MARKS} VALUES (${row}.key, random()) ON CONFLICT (id) DO UPDATE SET stamp = excluded.stamp;
    END`,
  ),
  `INSERT OR IGNORE INTO ${TEXT_MARKS} SELECT key, random() FROM sessions`,
];

const hasFts5 = async (connection: KeyvSqlite): Promise<boolean> =>
  (await connection.query("SELECT 1 WHERE sqlite_compileoption_used('ENABLE_FTS5')")).length > 0;

/** FTS5 only marks a row as deleted. Its words go when the segments are merged. */
export async function mergeTextIndex(connection: KeyvSqlite): Promise<void> {
  const found = await connection.query("SELECT 1 FROM sqlite_schema WHERE name = ?", TERMS);
  if (found.length > 0 && (await hasFts5(connection)))
    await commitTogether(connection, [[`INSERT INTO ${TERMS} (${TERMS}) VALUES ('optimize')`]]);
}

export function sqliteTextIndex(connection: KeyvSqlite): TextIndexDriver {
  const listParts = async (): Promise<z.output<typeof partRows>> =>
    partRows.parse(
      await connection.query("SELECT type, name, tbl_name AS owner FROM sqlite_schema WHERE name GLOB 'text_*'"),
    );

  return {
    async isInstalled() {
      if (!(await hasFts5(connection))) throw new Refusal(NO_FTS5);
      const present = (await listParts()).map(({ owner, name }) => `${owner}/${name}`);
      const triggers = Object.keys(EVENTS).map((event) => `sessions/${triggerName(event)}`);
      return [...TABLES.map((name) => `${name}/${name}`), ...triggers].every((part) => present.includes(part));
    },

    async install() {
      const parts = await listParts();
      const triggers = parts.flatMap(({ type, name }) => (type === "trigger" ? name : []));
      const tables = TABLES.filter((table) => parts.some(({ name }) => name === table));
      await replaceTables(connection, { tables, triggers }, CREATION);
    },

    apply({ stale, fresh, done }) {
      const staleRows = `SELECT row FROM json_each(?) AS stale
        JOIN ${PASSAGES} AS old ON old.id = stale.value ->> 'id' AND old.start >= stale.value ->> 'start'`;
      const adding = fresh
        .toSorted((a, b) => a.at - b.at)
        .flatMap(({ id, start, at, heading, words, said, terms }): Statement[] => {
          const first = `${Math.trunc(at)} * ${IDS_PER_MS}`;
          const row = `SELECT coalesce(max(row) + 1, ${first}) FROM ${PASSAGES}
            WHERE row BETWEEN ${first} AND ${first} + ${IDS_PER_MS - 1}`;
          return [
            [`INSERT INTO ${PASSAGES} VALUES ((${row}), ?, ${start}, ?, ?, ?)`, id, heading, words, said],
            [`INSERT OR REPLACE INTO ${TERMS} (rowid, terms) VALUES (last_insert_rowid(), ?)`, terms.join(" ")],
          ];
        });
      const clearing = `DELETE FROM ${TEXT_MARKS}
        WHERE (id, stamp) IN (SELECT value ->> 'id', value ->> 'stamp' FROM json_each(?))`;
      return commitTogether(connection, [
        [`DELETE FROM ${TERMS} WHERE rowid IN (${staleRows})`, JSON.stringify(stale)],
        [`DELETE FROM ${PASSAGES} WHERE row IN (${staleRows})`, JSON.stringify(stale)],
        ...adding,
        [clearing, JSON.stringify(done)],
      ]);
    },

    async remove(id) {
      const present = (await listParts()).map(({ name }) => name);
      if (!present.includes(PASSAGES)) return;
      const terms: Statement = [`DELETE FROM ${TERMS} WHERE rowid IN (SELECT row FROM ${PASSAGES} WHERE id = ?)`, id];
      const hasTerms = present.includes(TERMS) && (await hasFts5(connection));
      const mark: Statement = [`INSERT OR REPLACE INTO ${TEXT_MARKS} VALUES (?, random())`, id];
      await commitTogether(connection, [
        ...(hasTerms ? [terms] : []),
        [`DELETE FROM ${PASSAGES} WHERE id = ?`, id],
        ...(present.includes(TEXT_MARKS) ? [mark] : []),
      ]);
    },

    find: (all, any, limit) =>
      connection.query(
        `SELECT id, start, words FROM ${PASSAGES} WHERE row IN
          (SELECT rowid FROM ${TERMS} WHERE ${TERMS} MATCH ? ORDER BY rowid DESC LIMIT ${limit}) ORDER BY row DESC`,
        `${joined(all, " AND ")} AND ${joined(any, " OR ")}`,
      ),
  };
}
