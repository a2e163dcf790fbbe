import { readDuration } from "../../base/durations.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";

/** The time that lies the typed duration back. With none, the beginning of time. */
export function startOfPeriod(typed: string | undefined, now: number): number {
  if (typed === undefined) return 0;
  const ms = readDuration(typed);
  if (!ms) throw new Refusal(`${quote(typed, 40)} does not say how far back to look. Try \`30m\`, \`24h\` or \`7d\`.`);
  return now - ms;
}
