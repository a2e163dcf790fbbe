import type { QueryConfig } from "pg";
import { z } from "zod";
import { DAY } from "../../base/clock.ts";
import type { TableName } from "../schema.ts";
import { openClient, SCHEMA } from "./client.ts";

const MOST_ROWS_ON_A_PAGE = 291;
const MOST_LOST_AT_AN_END = 1000;
const ON_DAMAGE = "EXCEPTION WHEN data_corrupted OR index_corrupted THEN";

/**
 * PostgreSQL cannot list the keys on a damaged page, but it fails when asked for one of them. So the keys whose loss
 * must not pass unseen are asked for, and each that fails leaves a damaged row.
 */
function markingLost(table: TableName, old: string, fresh: string): string {
  const ask = `BEGIN
      PERFORM length(value) FROM ${old} WHERE key = wanted AND COALESCE(namespace, '') = '';
      failed := false;
    ${ON_DAMAGE}
      INSERT INTO ${fresh} (key, value) VALUES (wanted, 'damaged') ON CONFLICT DO NOTHING;
      failed := true;
    END;`;
  if (table === "sessions") return `FOR wanted IN SELECT key FROM ${SCHEMA}.bindings LOOP ${ask} END LOOP;`;
  if (table !== "entries") return "NULL;";
  // What is lost before a transcript's last readable entry shows as a gap.
  return `FOR session_id, next_index IN
      SELECT id, max(after) FROM (
        SELECT key AS id, 0 AS after FROM ${SCHEMA}.sessions UNION ALL
        SELECT split_part(key, '/', 1), split_part(key, '/', 2)::int + 1 FROM ${fresh} WHERE key ~ '^[^/]+/[0-9]{1,9}$'
      ) AS ends GROUP BY id
    LOOP
      FOR step IN 0..${MOST_LOST_AT_AN_END} LOOP
        wanted := session_id || '/' || (next_index + step);
        ${ask}
        EXIT WHEN NOT failed;
      END LOOP;
    END LOOP;`;
}

/**
 * Moves what can be read to a new table, as writes may keep landing on a damaged page. Returns the old table's new name.
 * It has a connection of its own, since it may take longer than the link waits for a query.
 */
export async function rebuildTable(url: string, table: TableName): Promise<string> {
  // A connection that breaks fails its query, which is report enough.
  const client = await openClient(url, () => undefined);
  try {
    const earlier = await client.query("SELECT tablename FROM pg_tables WHERE schemaname = $1 AND tablename ~ $2", [
      SCHEMA,
      `^${table}_damaged_`,
    ]);
    const numbers = z.array(z.object({ tablename: z.string() })).parse(earlier.rows);
    const number = Math.max(0, ...numbers.map(({ tablename }) => Number(tablename.split("_").at(-1)) || 0)) + 1;
    const kept = `${table}_damaged_${number}`;
    const [old, fresh] = [`${SCHEMA}."${table}"`, `${SCHEMA}."${table}_rebuilt_${number}"`];
    const copy = `INSERT INTO ${fresh} SELECT * FROM ${old} WHERE`;
    const tid = (page: string, item: string): string => `format('(%s,%s)', ${page}, ${item})::tid`;
    const text = `DO $$
      DECLARE wanted text; session_id text; next_index int; failed boolean; has_lost boolean := false;
      BEGIN
        LOCK TABLE ${old};
        -- Another process may have been first.
        IF to_regclass('${SCHEMA}."${kept}"') IS NOT NULL THEN RETURN; END IF;
        SET LOCAL enable_seqscan = off;
        CREATE TABLE ${fresh} (LIKE ${old} INCLUDING ALL);
        FOR page IN 0..pg_relation_size('${old}') / current_setting('block_size')::int - 1 LOOP
          BEGIN
            ${copy} ctid >= ${tid("page", "0")} AND ctid < ${tid("page + 1", "0")} ON CONFLICT DO NOTHING;
          ${ON_DAMAGE}
            has_lost := true;
            FOR item IN 1..${MOST_ROWS_ON_A_PAGE} LOOP
              BEGIN ${copy} ctid = ${tid("page", "item")} ON CONFLICT DO NOTHING; ${ON_DAMAGE} NULL; END;
            END LOOP;
          END;
        END LOOP;
        IF has_lost THEN ${markingLost(table, old, fresh)} END IF;
        ALTER TABLE ${old} RENAME TO "${kept}";
        ALTER TABLE ${fresh} RENAME TO "${table}";
      END $$`;
    const unhurried: QueryConfig & { query_timeout: number } = { text, query_timeout: DAY };
    await client.query(unhurried);
    return kept;
  } finally {
    await client.end();
  }
}
