import { PostgresServer } from "../../bench/postgres-server.ts";

/** The running test file's own, so that it may kill it. */
export let postgres: PostgresServer;

export async function startPostgres() {
  postgres = await PostgresServer.create();
  return () => postgres.close();
}
