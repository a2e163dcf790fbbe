import { expect, onTestFinished, test, vi } from "vitest";
import { DAY, systemClock } from "../../src/base/clock.ts";
import { Deadlines } from "../../src/base/deadlines.ts";

test("one timer fires each deadline at its time, however far, and holds them while stopped", () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const fired = [];
  const deadlines = new Deadlines(systemClock, (key) => fired.push(`${key} ${Date.now() / DAY}`));
  deadlines.start();
  for (const [key, days] of Object.entries({ far: 40, moved: 1, dropped: 2, near: 3, held: 50 })) {
    deadlines.set(key, days * DAY);
  }
  deadlines.set("moved", 5 * DAY);
  deadlines.delete("dropped");
  expect(vi.getTimerCount()).toBe(1);

  vi.advanceTimersByTime(45 * DAY);
  deadlines.stop();
  vi.advanceTimersByTime(15 * DAY);
  deadlines.start();
  vi.advanceTimersByTime(0);
  expect(fired).toEqual(["near 3", "moved 5", "far 40", "held 60"]);
  expect(vi.getTimerCount()).toBe(0);
});
