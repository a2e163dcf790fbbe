import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import { formatDuration, parseDuration } from "../../src/base/durations.ts";

test.each([
  ["90s", 90 * SECOND],
  ["30M", 30 * MINUTE],
  ["1h30m", 90 * MINUTE],
  [" 1 Hour  30 mins ", 90 * MINUTE],
  ["1.5h", 90 * MINUTE],
  ["1.1h", 66 * MINUTE],
  ["1.500h", 90 * MINUTE],
  [".5h", 30 * MINUTE],
  ["`2 DAYS`", 2 * DAY],
  ["1w", 7 * DAY],
  ["0.0001s", 1],
  ...["off", "None", "NEVER", "0", "0m"].map((word) => [word, 0]),
  ["Default", undefined],
])("%j is %s ms", (typed, ms) => {
  expect(parseDuration(typed)).toBe(ms);
});

test.each(["90", "-5m", "soon", "5m later", "in 5m", "1h30", "1,5h", "1e3s", "1mo", "5ms", "h", "", "9999 days"])(
  "%j is refused with examples",
  (typed) => expect(() => parseDuration(typed)).toThrow(/not a duration.*`1h30m`/),
);

test("what is shown can be typed back, and loses less than its smaller unit", () => {
  expect([400, 45 * SECOND, 90 * MINUTE, DAY, 3 * DAY].map(formatDuration).join(" ")).toBe("0.4s 45s 1h30m 24h 3d");
  const roundTrip = fc.property(fc.integer({ min: 1, max: 3650 * DAY }), (ms) => {
    const unit = ms >= 2 * DAY ? HOUR : ms >= HOUR ? MINUTE : SECOND;
    expect(Math.abs(parseDuration(formatDuration(ms)) - ms)).toBeLessThan(unit);
  });
  fc.assert(roundTrip, { seed: 1 });
});
