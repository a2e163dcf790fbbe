import { EventEmitter } from "node:events";
import type { Clock } from "../base/clock.ts";
import { Unreachable } from "../base/errors.ts";
import type { Logger } from "../base/log.ts";
import { deferred } from "../base/waiting.ts";
import { LOCAL_WORKER } from "../domain/addresses.ts";
import type { Mail } from "../domain/mail.ts";
import type { Database } from "../store/database.ts";
import { StoreHealth } from "../store/health.ts";
import { type OpenStore, openStore } from "../store/store.ts";
import type { Backend, Bus, Mailbox } from "./backend.ts";
import { proxyOf } from "./proxy-of.ts";

export async function localBackend(database: Database, clock: Clock, log: Logger): Promise<Backend & OpenStore> {
  const health = new StoreHealth(clock, log);
  return {
    ...(await openStore(database, health)),
    health,
    mailbox: localMailbox(),
    bus: localBus(),
    liveWorkers: async () => [LOCAL_WORKER],
    async close() {
      health.close();
      await database.close();
    },
  };
}

/** The worker stores what it accepts, so handing mail over is all that is left to do. */
function localMailbox(): Mailbox {
  const receiver = deferred<(mail: Mail) => Promise<void>>();
  return {
    send: async (_worker, mail) => (await receiver.promise)(mail),
    receive: async (_worker, accept) => receiver.resolve(accept),
  };
}

function localBus(): Bus {
  const signals = new EventEmitter();
  const services = new Map<string, object>();
  return {
    publish: (topic, payload) => void signals.emit(topic, payload),
    subscribe: (topic, listener) => void signals.on(topic, listener),
    serve: (address, api) => void services.set(address, api),
    remote: (address) =>
      proxyOf(async (method, input) => {
        const service = services.get(address);
        if (!service) throw new Unreachable("Bobbin is still starting. Try again in a moment.");
        return Reflect.get(service, method)(input);
      }),
  };
}
