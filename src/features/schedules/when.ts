import { MINUTE } from "../../base/clock.ts";
import { readDuration } from "../../base/durations.ts";
import { messageOf, Refusal } from "../../base/errors.ts";
import { quote, unquote } from "../../base/text.ts";
import type { Schedule } from "../../domain/schedule.ts";

const EXAMPLES = "Give a delay such as `30m`, or a cron expression such as `0 9 * * 1-5`.";
/** Enough to meet two close firings of any expression that has them. */
const FIRINGS_CHECKED = 5;

export function parseTimezone(typed = "UTC"): string {
  try {
    const timeZone = unquote(typed).replaceAll(" ", "_");
    return new Intl.DateTimeFormat("en-US", { timeZone }).resolvedOptions().timeZone;
  } catch (cause) {
    throw new Refusal(`${quote(typed, 60)} is not a time zone. Use a name such as \`Europe/Berlin\` or \`UTC\`.`, {
      cause,
    });
  }
}

export async function parseWhen(
  typed: string,
  timezone: string,
  now: number,
): Promise<Pick<Schedule, "cron" | "nextAt">> {
  const when = unquote(typed).replace(/\s+/g, " ");
  const delay = readDuration(when.replace(/^in /i, ""));
  if (delay) return { nextAt: now + delay };
  // croner would also read a date, and a single number.
  if (when.includes(":") || !(when.startsWith("@") || when.split(" ").length >= 5)) {
    throw new Refusal(`${quote(typed, 60)} is neither a delay nor a cron expression. ${EXAMPLES}`);
  }
  const firings = await firingsOf(when, timezone, now, FIRINGS_CHECKED);
  const [nextAt] = firings;
  if (nextAt === undefined) throw new Refusal(`${quote(typed, 60)} never fires. ${EXAMPLES}`);
  if (firings.some((time, index) => index > 0 && time - (firings[index - 1] ?? 0) < MINUTE)) {
    throw new Refusal(
      `${quote(typed, 60)} fires more than once a minute, which is the limit. Use five fields, such as \`*/5 * * * *\`.`,
    );
  }
  return { cron: when, nextAt };
}

export async function firingsOf(cron: string, timezone: string, after: number, amount: number): Promise<number[]> {
  const { Cron } = await import("croner");
  try {
    return new Cron(cron, { timezone }).nextRuns(amount, new Date(after)).map((date) => date.getTime());
  } catch (error) {
    throw new Refusal(`${quote(cron, 60)} is not a cron expression (${quote(messageOf(error), 100)}). ${EXAMPLES}`);
  }
}
