import type { Clock } from "./clock.ts";
import { messageOf } from "./errors.ts";
import type { Logger } from "./log.ts";
import { shorten } from "./text.ts";

const FAULTS_KEPT = 5;

export interface Fault {
  at: number;
  text: string;
}

/** A log that also keeps its latest errors, newest first, whatever its level is. */
export function withFaultHistory(parent: Logger, clock: Clock): { log: Logger; faults: readonly Fault[] } {
  const faults: Fault[] = [];
  const log = parent.child({});
  const write = log.error;
  log.error = function (this: Logger, ...parts: unknown[]): void {
    const [first, message] = parts;
    const cause = typeof first === "object" && first !== null && "err" in first ? ` (${messageOf(first.err)})` : "";
    const text = shorten(`${typeof first === "string" ? first : message}${cause}`, 1000);
    faults.splice(0, faults.length, { at: clock.now(), text }, ...faults.filter((fault) => fault.text !== text));
    faults.splice(FAULTS_KEPT);
    Reflect.apply(write, this, parts);
  };
  return { log, faults };
}
