import { EventEmitter } from "node:events";
import { Unreachable } from "../errors.ts";
import type { Logger } from "../log.ts";
import type { Mail } from "../sessions/mail.ts";
import { migrate } from "../store/format.ts";
import { StoreHealth } from "../store/health.ts";
import { createStore, type Database, pruneStore } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import { deferred } from "../time/waiting.ts";
import type { Backend, Bus, Mailbox } from "./backend.ts";

/** The name of the worker inside `bobbin start`. It is fixed, so a data folder can move between machines. */
export const LOCAL_WORKER = "local";

export async function localBackend(database: Database, clock: Clock, log: Logger): Promise<Backend> {
  const health = new StoreHealth(clock, log);
  const store = createStore(database, health);
  await migrate(store);
  return {
    store,
    health,
    mailbox: localMailbox(),
    bus: localBus(),
    liveWorkers: async () => [LOCAL_WORKER],
    prune: () => pruneStore(database, health),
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

/** An object whose every method goes through `call`. */
export function proxyOf<Api>(call: (method: string, input: unknown) => Promise<unknown>): Api {
  const get = (_: object, method: string): unknown =>
    // Without this, awaiting the proxy would call it.
    method === "then" ? undefined : (input: unknown) => call(method, input);
  return new Proxy({}, { get }) as Api;
}
