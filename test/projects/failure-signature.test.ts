import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { addsNoFailure, failureSignature } from "../../src/domain/failure-signature.ts";

const logOf = (tool) => readFileSync(new URL(`logs/${tool}.txt`, import.meta.url), "utf8");
const [TASK, BASE] = ["/data/worktrees/0a1b2c3d4e5f", "/data/worktrees/base-9f8e7d6c5b4a"];
const isOld = (change, base) => addsNoFailure(failureSignature(change, TASK), failureSignature(base, BASE));

const TOOLS = "vitest jest node-test-tap node-test-spec mocha tsc eslint pytest go cargo rustc".split(" ");

test.each(TOOLS)("%s: a slower run with moved lines fails alike, and another tool's failure is new", (tool) => {
  const log = logOf(tool);
  const later = log
    .replace(/\d[\d.]*( ?m?s)\b/g, "987$1")
    .replace(/(\.\w+):\d+/g, "$1:77")
    .replace("(1,7)", "(9,7)")
    .replace(/not ok (\d)/g, "not ok 1$1")
    .replace(/(\d+) pass/g, "4$1 pass");
  expect(isOld(`✔ throws an error for no items\n${later}`, log)).toBe(true);
  expect(isOld(`${log}\n${logOf(tool === "go" ? "tsc" : "go")}`, log)).toBe(false);
  expect(isOld(`${log}\nlinter: cannot parse cart.js`, log)).toBe(false);
});

test.each(["vitest", "jest", "node-test-tap", "node-test-spec", "mocha"])(
  "%s: another test's failure is new",
  (tool) => {
    expect(isOld(logOf(tool).replaceAll("rounds", "taxes"), logOf(tool))).toBe(false);
  },
);

test("the checkout, temporary folders, times, ports and the order do not count", () => {
  const run = (folder, n) => [
    `FAIL  ${folder}/a.test.js > saves`,
    `Error: ENOENT /tmp/run-${n}x/a at 2026-01-0${n}T10:00:0${n}.000Z, from 127.0.0.1:400${n}`,
    `${folder}/b.js\n  ${n}:8  error  'total' is not defined`,
  ];
  const [name, cause, lint] = run(TASK, 1);
  expect(isOld([lint, name, cause].join("\n"), run(BASE, 2).join("\n"))).toBe(true);
});

test("fewer failures are old, and the same line once more, another value or a higher count are new", () => {
  const error = (line) => `a.ts(${line},7): error TS2322: Type 'string' is not assignable to type 'number'.\n`;
  expect(isOld(error(1), error(1) + error(5))).toBe(true);
  expect(isOld(error(1) + error(5), error(1))).toBe(false);
  expect(isOld(logOf("go").replace("got 3", "got 5"), logOf("go"))).toBe(false);
  expect(isOld(logOf("vitest").replaceAll("2 failed", "3 failed"), logOf("vitest"))).toBe(false);
});

test("an unknown tool's whole output must match", () => {
  const log = "checking links\nerror: docs/a.md links nowhere";
  expect(isOld(log, log)).toBe(true);
  expect(isOld(`${log}\ndocs/b.md too`, log)).toBe(false);
});

test.each(["", "building", "Tests failed", "Error: check failed.", "make: *** [Makefile:2: test] Error 1"])(
  "%j tells nothing, so it is doubtful",
  (log) => expect(isOld(log, log)).toBe(false),
);
