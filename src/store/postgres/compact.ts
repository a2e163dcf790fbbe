import type { QueryConfig } from "pg";
import { z } from "zod";
import { DAY } from "../../base/clock.ts";
import { isSetAside } from "../sqlite-rebuild.ts";
import { openClient, QUEUE_SCHEMA, SCHEMA } from "./client.ts";

/**
 * Rewrites the tables without their dead rows, and renews the planner's samples of them. Returns the damaged tables, which
 * it leaves alone. It has a connection of its own, since it may take longer than the link waits for a query.
 */
export async function compactPostgres(url: string): Promise<string[]> {
  // A connection that breaks fails its query, which is report enough.
  const client = await openClient(url, () => undefined);
  try {
    const listed = await client.query(
      "SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables WHERE schemaname IN ($1, $2)",
      [SCHEMA, QUEUE_SCHEMA],
    );
    const names = z
      .array(z.object({ name: z.string() }))
      .parse(listed.rows)
      .map(({ name }) => name);
    const isDamaged = (name: string): boolean => isSetAside(name.replaceAll('"', ""));
    // Behind a running pg_dump it would hold up every query, so it fails, and is tried again the next day.
    await client.query("SET lock_timeout = '5s'");
    const text = `VACUUM (FULL, ANALYZE) ${names.filter((name) => !isDamaged(name)).join(", ")}`;
    const unhurried: QueryConfig & { query_timeout: number } = { text, query_timeout: DAY };
    await client.query(unhurried);
    return names.filter(isDamaged);
  } finally {
    await client.end();
  }
}
