import type { Bus, Service } from "../backend.ts";
import { proxyOf } from "../proxy-of.ts";

/** Methods by their name on the bus: `CONTRACT.METHOD`. */
export type Served = Record<string, (input: never) => Promise<unknown>>;

/** A named set of calls from one process to another. Inputs and results travel as JSON. */
export interface Contract<Api> {
  /** Returns a client for the process at `address`. */
  at(bus: Bus, address: string): Api;
  /** Prepares an implementation, which is a plain object, for `serveAll`. */
  servedBy(api: Api): Served;
}

export function defineContract<Api extends Service<Api>>(name: string): Contract<Api> {
  return {
    at(bus, address) {
      const remote = bus.remote<Served>(address);
      return proxyOf((method, input) => Reflect.get(remote as object, `${name}.${method}`)(input));
    },
    servedBy: (api) =>
      Object.fromEntries(Object.entries<Served[string]>(api).map(([method, run]) => [`${name}.${method}`, run])),
  };
}

/** A process serves all its contracts at once, so that no caller finds only some of them. */
export function serveAll(bus: Bus, address: string, contracts: Served[]): void {
  bus.serve<Served>(address, Object.assign({}, ...contracts));
}
