import { expect, test } from "vitest";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { matchTarget } from "../../src/domain/targets.ts";

const sessions = [
  { key: "agent:main:subagent:de11", createdAt: 1, label: "Review", lastRunId: "77770000" },
  { key: "agent:main:subagent:aa22", createdAt: 4, label: "deploy", taskName: "ship_it" },
  { key: "agent:main:subagent:ab33", createdAt: 3, task: "Review the docs" },
  { key: "agent:main:subagent:cc44", createdAt: 2, label: "2024" },
];

test.each([
  ["1", 0],
  ["#3", 2],
  ["LAST", 1],
  ["ship_it", 1],
  ['"review"', 0],
  ["review t", 2],
  ["agent:main:subagent:ab33", 2],
  ["77770000", 0],
  ["ab3", 2],
  [sessionIdOf(sessions[1].key).slice(0, 8), 1],
  ["de", 1],
  ["2024", 3],
  ["1. deploy · idle (success)", 1],
])("%s names one session", (typed, index) => {
  expect(matchTarget(sessions, typed)).toBe(sessions[index]);
});

test.each(["", "0", "7", "777", "nothing"])("%j names none", (typed) => {
  expect(matchTarget(sessions, typed)).toBeUndefined();
});

test("an ambiguous target lists the candidates under their list numbers", () => {
  expect(() => matchTarget(sessions, "rev")).toThrow(/fits 2 sessions.*\n#1 `Review`\n#3 `Review the docs`$/);
});
