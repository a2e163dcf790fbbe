import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { parkedMsOf } from "../../src/domain/entry.ts";
import { afterRefusal, waitFor } from "../../src/domain/usage-limit.ts";
import { limitIn, parseQuota } from "../../src/runtimes/acp/quota.ts";

const NOW = Date.UTC(2030, 0, 1);
const iso = (ms) => new Date(NOW + ms).toISOString();
const spent = (poolId, ...resets) => ({
  poolId,
  state: "exhausted",
  meters: resets.map((ms) => ({ meterId: "m", status: "exceeded", resetsAt: iso(ms) })),
});
const rateLimit = { errorKind: "rate_limit" };

test.each([
  [-32003, "Limit", { poolId: "codex", resetsAt: iso(HOUR) }, [], { resetsAt: NOW + HOUR }],
  [-32003, "Limit", { poolId: "codex", resetsAt: "soon" }, [], {}],
  [-32003, "You’ve hit your usage limit", undefined, [], {}],
  [-32003, "Limit", undefined, [{ ...spent("codex", HOUR), state: undefined }], { resetsAt: NOW + HOUR }],
  [-32003, "Spend cap", undefined, [], { isCredit: true }],
  [-32603, "Limit", rateLimit, [spent("plan", HOUR, DAY), spent("opus", 3 * DAY)], { resetsAt: NOW + DAY }],
  [-32603, "You've hit your session limit", rateLimit, [], {}],
  [-32603, "You're out of usage credits", rateLimit, [], { isCredit: true }],
  [-32603, "Rate limit reached", rateLimit, [spent("extra_usage"), spent("plan", -HOUR)], undefined],
  [429, "Your quota will reset after 2h0m0s.", undefined, [], { resetsAt: NOW + 2 * HOUR }],
  [429, "Rate limit exceeded. Try again later.", undefined, [], undefined],
  [-32603, "Disk quota exceeded", null, [], undefined],
])("an agent's error %i, %s, is read", (code, message, data, pools, limit) => {
  expect(limitIn({ code, message, data }, parseQuota({ pools }), NOW)).toEqual(limit);
});

const refuse = (before, now, resetsAt) => afterRefusal(before, { id: "x" }, { text: "", resetsAt }, now);

test("a reset that is past or absurdly far counts as unknown", () => {
  for (const resetsAt of [NOW - 1, NOW + 400 * DAY, Number.NaN])
    expect(refuse(undefined, NOW, resetsAt)).toMatchObject({ tryAt: NOW + 5 * MINUTE });
});

test("tries come at growing intervals for a day, and a refusal between two changes nothing", () => {
  const pauses = [];
  let [limit, now] = [refuse(undefined, NOW), NOW];
  expect(refuse(limit, NOW + MINUTE)).toBe(limit);
  while (limit.tryAt) {
    pauses.push((limit.tryAt - now) / MINUTE);
    now = limit.tryAt;
    limit = refuse(limit, now);
  }
  expect(pauses.slice(0, 6)).toEqual([5, 10, 20, 40, 60, 60]);
  expect(Math.floor((now - NOW) / HOUR)).toBe(24);
  expect(waitFor(limit)).toEqual({ on: "limit", needs: "decision" });
});

test("a turn is parked until it goes on or ends, and a restart is no parking", () => {
  const hours = [
    ["prompt", 0],
    ["resumed", 1],
    ["parked", 2],
    ["resumed", 5],
    ["parked", 6],
    ["end", 7],
  ];
  const entries = hours.map(([kind, hour]) => ({ kind, at: NOW + hour * HOUR }));
  expect([entries.slice(0, 3), entries].map(parkedMsOf)).toEqual([0, 4 * HOUR]);
});
