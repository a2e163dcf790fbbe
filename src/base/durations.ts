import parseUnits from "parse-duration";
import { DAY, HOUR, MINUTE, SECOND } from "./clock.ts";
import { Refusal } from "./errors.ts";
import { quote, unquote } from "./text.ts";

const UNIT = "s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?";
/** parse-duration reads `90` as milliseconds and skips junk, so the whole text is checked first. */
const DURATION = new RegExp(`^(?:(?:\\d+(?:\\.\\d+)?|\\.\\d+) ?(?:${UNIT}) ?){1,5}$`);
const DISABLING = ["off", "none", "never", "0"];
const LONGEST = 3650 * DAY;

/** Milliseconds, 0 for "off", or undefined when the text is no duration. */
export function readDuration(typed: string): number | undefined {
  const text = unquote(typed).toLowerCase().replace(/\s+/g, " ");
  if (DISABLING.includes(text)) return 0;
  const ms = DURATION.test(text) ? parseUnits(text) : null;
  if (ms === null || ms > LONGEST) return undefined;
  return ms === 0 ? 0 : Math.max(1, Math.round(ms));
}

/** Milliseconds, 0 for "off", or undefined for "default". */
export function parseDuration(typed: string): number | undefined {
  if (unquote(typed).toLowerCase() === "default") return undefined;
  const ms = readDuration(typed);
  if (ms !== undefined) return ms;
  throw new Refusal(
    `${quote(typed, 40)} is not a duration of up to ten years. Try \`90s\`, \`30m\`, \`1h30m\`, \`2 days\`, \`off\` or \`default\`.`,
  );
}

/** The two largest units, as people would type them: `0.4s`, `45s`, `1h30m`, `24h`, `3d`. */
export function formatDuration(ms: number): string {
  if (ms < 10 * SECOND) return `${Number((Math.max(ms, 100) / SECOND).toFixed(1))}s`;
  const whole = Math.round(ms / SECOND) * SECOND;
  const pair = (large: number, largeName: string, small: number, smallName: string): string => {
    const rest = Math.floor((whole % large) / small);
    return `${Math.floor(whole / large)}${largeName}${rest ? `${rest}${smallName}` : ""}`;
  };
  if (whole >= 2 * DAY) return pair(DAY, "d", HOUR, "h");
  if (whole >= HOUR) return pair(HOUR, "h", MINUTE, "m");
  if (whole >= MINUTE) return pair(MINUTE, "m", SECOND, "s");
  return `${whole / SECOND}s`;
}
