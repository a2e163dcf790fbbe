import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { failureLines, failureReport } from "../../src/domain/failure-lines.ts";

const logOf = (tool) => readFileSync(new URL(`logs/${tool}.txt`, import.meta.url), "utf8");
const chatter = (word) => Array.from({ length: 500 }, (_, index) => `${word} ${index}\n`).join("");

test.each([
  ["vitest", "FAIL  cart.test.js > cart > adds up", "expected 3 to be 4", "cart > rounds", "2 failed"],
  ["jest", "● cart › adds up", "Expected: 4", "Received: 3", "● cart › rounds"],
  ["node-test-tap", "not ok 2 - adds up", "3 !== 4", "not ok 3 - rounds"],
  ["node-test-spec", "✖ adds up", "3 !== 4", "✖ rounds"],
  ["mocha", "cart adds up", "3 !== 4", "rounds"],
  ["tsc", "a.ts(1,7): error TS2322"],
  ["eslint", "shop/b.js:1:8 error 'total' is not defined"],
  ["pytest", "FAILED test_cart.py::test_adds", "E       assert 3 == 4"],
  ["go", "--- FAIL: TestAdds", "cart_test.go:8: got 3, want 4"],
  ["cargo", "test adds ... FAILED", "src/lib.rs:1:19", "left: 3", "right: 4"],
  ["rustc", "error[E0308]: mismatched types", "--> src/lib.rs:1:16"],
  ["npm", "EUSAGE", "Missing: dep@1.0.0 from lock file"],
  ["pnpm", "ERR_PNPM_OUTDATED_LOCKFILE"],
])("%s: eight lines from the middle of a long log name the failure, however long the run took", (tool, ...wanted) => {
  const log = chatter("built") + logOf(tool) + chatter("covered");
  const shown = failureLines(log, 8).join("\n");
  for (const text of wanted) expect(shown).toContain(text);
  expect(shown).not.toMatch(/only a warning|built|covered|^at |Usage/m);
  const slower = log.replace(/\d[\d.]*( ?m?s)\b/g, "987$1").replaceAll("\n", "\r\n");
  expect(failureLines(slower)).toEqual(failureLines(log));
  expect(failureReport(log)).toContain(wanted[0]);
});

test("a workspace's prefix hides nothing, and many failures leave room for a cause and the total", () => {
  const failures = Array.from({ length: 50 }, (_, index) => `FAIL  a.test.ts > case ${index}\nError: cause ${index}`);
  const log = [...failures, "Tests  50 failed (50)"].join("\n").replace(/^/gm, "packages/cart test: ");
  const lines = failureLines(log, 8).map((line) => line.replace("packages/cart test: ", ""));
  expect(lines).toHaveLength(8);
  expect([lines[0], lines[1], lines[7]]).toEqual([
    "FAIL  a.test.ts > case 0",
    "Error: cause 0",
    "Tests  50 failed (50)",
  ]);
});

test("an unknown tool gives its complaint and its last lines, without stack frames", () => {
  const frames = "    at mkdir (/lib/node_modules/tool/index.js:10:2)\n".repeat(20);
  const log = `Error: EROFS: read-only file system\n${frames}${chatter("step")}${frames}`;
  expect(failureLines(log, 3)).toEqual(["Error: EROFS: read-only file system", "step 498", "step 499"]);
  expect(failureLines("")).toEqual([]);
  expect(failureLines("a".repeat(3_000_000))).toEqual([`${"a".repeat(299)}…`]);
});
