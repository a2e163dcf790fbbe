import { EventEmitter } from "node:events";
import { z } from "zod";
import { inBackground, type Logger } from "../../base/log.ts";
import type { Link } from "../../store/postgres/link.ts";
import type { Bus } from "../backend.ts";
import { proxyOf } from "../proxy-of.ts";
import { Calls } from "./calls.ts";
import type { Presence } from "./presence.ts";
import type { Wire } from "./wire.ts";

const signal = z.object({ from: z.string(), payload: z.unknown() });

export async function openBus(link: Link, wire: Wire, presence: Presence, log: Logger): Promise<Bus> {
  const signals = new EventEmitter();
  const calls = new Calls(wire, link.holder, () => presence.seats(), log);
  await calls.start();
  /** A process reaches itself directly: its seat shows as live only some time after it has begun to serve. */
  const own = new Map<string, object>();

  const bus: Bus = {
    publish(topic, payload) {
      signals.emit(topic, payload);
      inBackground(log, "sending a signal", wire.send(`signal/${topic}`, { from: link.holder, payload }));
    },
    subscribe(topic, listener) {
      signals.on(topic, listener);
      if (signals.listenerCount(topic) > 1) return;
      const listening = wire.listen(`signal/${topic}`, (message) => {
        const { from, payload } = signal.parse(message);
        if (from !== link.holder) signals.emit(topic, payload);
      });
      inBackground(log, "listening for signals", listening);
    },
    serve(address, api) {
      own.set(address, api);
      const serving = calls.serve(address, api).then(() => presence.serve());
      // This process's predecessor may have stored something, and died before it could signal it.
      inBackground(
        log,
        "starting to serve",
        serving.then(() => bus.publish("reconnected", {})),
      );
    },
    remote: (address) =>
      proxyOf(async (method, input) => {
        const api = own.get(address);
        return api ? Reflect.get(api, method)(input) : calls.call(address, method, input);
      }),
  };
  link.on("reconnected", () => bus.publish("reconnected", {}));
  return bus;
}
