import type { Clock } from "../../base/clock.ts";
import type { Refusal } from "../../base/errors.ts";
import type { Logger } from "../../base/log.ts";
import { DISCORD_ADDRESS, workerAddress } from "../../domain/addresses.ts";
import { StoreHealth } from "../../store/health.ts";
import { cannotUse } from "../../store/postgres/client.ts";
import { Link } from "../../store/postgres/link.ts";
import { openPostgresStore } from "../../store/postgres/open.ts";
import type { Backend } from "../backend.ts";
import { openBus } from "./bus.ts";
import { openMailbox } from "./mailbox.ts";
import { Presence } from "./presence.ts";
import { Wire } from "./wire.ts";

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
    const opened = await openPostgresStore(link, url, health);
    const wire = new Wire(link, log);
    const mailbox = await link.settingUp(() => openMailbox(url, wire, health.attempt, log));
    const presence = new Presence(link, health.attempt, log);
    const bus = await openBus(link, wire, presence, log);
    if (worker === undefined) presence.watchWorkers((name) => bus.publish("workerLeft", { worker: name }));
    return {
      ...opened,
      health,
      mailbox,
      bus,
      liveWorkers: () => presence.liveWorkers(),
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
