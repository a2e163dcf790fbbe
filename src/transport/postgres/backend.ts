import type { Clock } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import type { Logger } from "../../base/log.ts";
import { DISCORD_ADDRESS, workerAddress } from "../../domain/addresses.ts";
import { migrate } from "../../store/format.ts";
import { StoreHealth } from "../../store/health.ts";
import { cannotUse } from "../../store/postgres/client.ts";
import { COPYING_KEY, openDatabase } from "../../store/postgres/database.ts";
import { Link } from "../../store/postgres/link.ts";
import { rebuildTable } from "../../store/postgres/rebuild.ts";
import { createStore, type Database, pruneStore } from "../../store/store.ts";
import type { Backend } from "../backend.ts";
import { openBus } from "./bus.ts";
import { openMailbox } from "./mailbox.ts";
import { Presence } from "./presence.ts";

export interface PostgresOptions {
  url: string;
  /** This worker's name. Unset in the Discord process. */
  worker?: string;
  clock: Clock;
  log: Logger;
  /** Another process has taken this one's place. */
  onLost(reason: Refusal): void;
}

export async function postgresBackend({ url, worker, clock, log, onLost }: PostgresOptions): Promise<Backend> {
  const link = new Link(url, worker === undefined ? DISCORD_ADDRESS : workerAddress(worker));
  const health = new StoreHealth(clock, log);
  link.on("lost", (reason) => {
    health.close();
    onLost(reason);
  });
  try {
    const database: Database = { ...(await openDatabase(link)), rebuild: (table) => rebuildTable(url, table) };
    const store = createStore(database, health);
    if (await store.meta.get(COPYING_KEY)) {
      throw new Refusal("A copy into this database was not finished. Run `bobbin copy-to-postgres` again.");
    }
    const mailbox = await link.settingUp(async () => {
      await migrate(store);
      return openMailbox(url, health.attempt, log);
    });
    const presence = new Presence(link, health.attempt, log);
    const bus = await openBus(link, presence, log);
    if (worker === undefined) presence.watchWorkers((name) => bus.publish("workerLeft", { worker: name }));
    return {
      store,
      health,
      mailbox,
      bus,
      liveWorkers: () => presence.liveWorkers(),
      prune: () => pruneStore(database, health),
      async close() {
        presence.stop();
        health.close();
        await Promise.all([mailbox.close(), link.close()]);
      },
    };
  } catch (error) {
    health.close();
    await link.close();
    throw cannotUse(error);
  }
}
