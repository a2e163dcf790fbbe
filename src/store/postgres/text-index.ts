import { PASSAGES, TEXT_INDEX_VERSION, TEXT_MARKS, type TextIndexDriver } from "../text-index/driver.ts";
import { type Query, SCHEMA } from "./client.ts";

const [MARKS_TABLE, PASSAGES_TABLE] = [`${SCHEMA}.${TEXT_MARKS}`, `${SCHEMA}.${PASSAGES}`];
const TRIGGER = `text_mark_${TEXT_INDEX_VERSION}`;

const INSTALLATION = `
  DROP FUNCTION IF EXISTS ${SCHEMA}.text_mark CASCADE;
  DROP TABLE IF EXISTS ${MARKS_TABLE}, ${PASSAGES_TABLE};
  CREATE TABLE ${MARKS_TABLE} (id text PRIMARY KEY, stamp text);
  CREATE TABLE ${PASSAGES_TABLE} (id text, start int, at bigint, heading text, words text, said text, terms tsvector);
  CREATE INDEX ON ${PASSAGES_TABLE} (id, start);
  CREATE INDEX ON ${PASSAGES_TABLE} (at);
  CREATE INDEX ON ${PASSAGES_TABLE} USING gin (terms) WITH (gin_pending_list_limit = 256);
  CREATE FUNCTION ${SCHEMA}.text_mark() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO ${MARKS_TABLE} VALUES (COALESCE(NEW.key, OLD.key), txid_current())
    ON CONFLICT (id) DO UPDATE SET stamp = excluded.stamp;
    RETURN NULL;
  END $$;
  CREATE TRIGGER ${TRIGGER} AFTER INSERT OR UPDATE OR DELETE ON ${SCHEMA}.sessions
    FOR EACH ROW EXECUTE FUNCTION ${SCHEMA}.text_mark();
  INSERT INTO ${MARKS_TABLE} SELECT key, txid_current() FROM ${SCHEMA}.sessions`;

// The terms come ready-made, so PostgreSQL's parser, which depends on the locale, is left out.
const APPLICATION = `
  WITH removed AS (
    DELETE FROM ${PASSAGES_TABLE} AS old USING json_to_recordset($1) AS stale (id text, start int)
    WHERE old.id = stale.id AND old.start >= stale.start
  ), added AS (
    INSERT INTO ${PASSAGES_TABLE} SELECT id, start, at, heading, words, said, array_to_tsvector(terms)
    FROM json_to_recordset($2) AS fresh (id text, start int, at numeric, heading text, words text, said text, terms text[])
  )
  DELETE FROM ${MARKS_TABLE} WHERE (id, stamp) IN (SELECT * FROM json_to_recordset($3) AS done (id text, stamp text))`;

const REMOVAL = `
  WITH removed AS (DELETE FROM ${PASSAGES_TABLE} WHERE id = $1)
  INSERT INTO ${MARKS_TABLE} VALUES ($1, txid_current()) ON CONFLICT (id) DO UPDATE SET stamp = excluded.stamp`;

const joined = (terms: string[], operator: string): string => `(${terms.map((term) => `'${term}'`).join(operator)})`;

export function postgresTextIndex(query: Query): TextIndexDriver {
  return {
    async isInstalled() {
      const found = await query(
        `SELECT FROM pg_trigger WHERE tgrelid = '${SCHEMA}.sessions'::regclass AND tgname = $1
          AND to_regclass($2) IS NOT NULL AND to_regclass($3) IS NOT NULL`,
        [TRIGGER, MARKS_TABLE, PASSAGES_TABLE],
      );
      return found.length > 0;
    },
    // The statements of one query are one transaction.
    install: async () => void (await query(INSTALLATION)),
    async apply({ stale, fresh, done }) {
      await query(
        APPLICATION,
        [stale, fresh, done].map((rows) => JSON.stringify(rows)),
      );
    },
    async remove(id) {
      const found = await query("SELECT WHERE to_regclass($1) IS NOT NULL", [PASSAGES_TABLE]);
      if (found.length > 0) await query(REMOVAL, [id]);
    },
    find: (all, any, limit) =>
      query(
        `SELECT id, start, words FROM ${PASSAGES_TABLE} WHERE terms @@ $1::tsquery ORDER BY at DESC LIMIT ${limit}`,
        [`${joined(all, " & ")} & ${joined(any, " | ")}`],
      ),
  };
}
