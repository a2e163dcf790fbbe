import type { StoreReader } from "../reader.ts";
import { cannotUse, openClient, type Query, SCHEMA } from "./client.ts";
import { checkFormat, hasTable } from "./database.ts";

const refuse = (error: unknown): never => {
  throw cannotUse(error);
};

export async function openPostgresReader(url: string): Promise<StoreReader> {
  // A connection that breaks fails the query that is under way, which is all that matters here.
  const client = await openClient(url, () => undefined).catch(refuse);
  const query: Query = (sql, values) => client.query(sql, values).then(({ rows }) => rows, refuse);
  return {
    async rowsAfter(table, after, limit) {
      await checkFormat(query);
      const name = `${SCHEMA}."${table}"`;
      if (!(await hasTable(query, name))) return [];
      return query(`SELECT key, value FROM ${name} WHERE key > $1 ORDER BY key LIMIT ${limit}`, [after]);
    },
    close: () => client.end(),
  };
}
