import { afterAll } from "vitest";
import { PostgresServer } from "../../bench/postgres-server.ts";

/** One for each test file, so that a file may kill it. */
export const postgres = await PostgresServer.create();
afterAll(() => postgres.close());
