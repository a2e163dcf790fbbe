import pg from "pg";
import { pino } from "pino";
import { expect, onTestFinished } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { postgresBackend } from "../../src/transport/postgres/backend.ts";
import { catalogContract } from "../store/catalog-contract.ts";
import { postgres } from "./server.ts";

catalogContract(async () => {
  const url = await postgres.addDatabase();
  return {
    async open() {
      const log = pino({ level: "error" });
      const backend = await postgresBackend({ url, clock: systemClock, log, onLost: expect.unreachable });
      onTestFinished(() => backend.close());
      return backend;
    },
    async sql(text) {
      const client = new pg.Client(url);
      await client.connect();
      await client.query(text.replace("~", "bobbin.")).finally(() => client.end());
    },
  };
});
