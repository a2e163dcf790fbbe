import { expect, test } from "vitest";
import { splitMessage } from "../../src/discord/markdown/split.ts";
import { NO_USAGE } from "../../src/domain/usage.ts";
import { costOf, formatKnownCost } from "../../src/tasks/league/cost.ts";
import { parseEntrants } from "../../src/tasks/races/names.ts";
import { scoreboardOf } from "../../src/tasks/races/scoreboard.ts";
import { isTestPath } from "../../src/tasks/races/touched-tests.ts";

test.each(["a,b/c", " a , b/c, ", '"a, b/c"', "“a”, “b/c”", "\ufeffa\u00a0b/c\r\n", "a;b/c", "a，b/c", "`a`,,`b/c`"])(
  "%j names two entrants",
  (typed) => expect(parseEntrants(typed)).toEqual(["a", "b/c"]),
);

test.each(["a and b/c", "a, and b/c.", "a VS. b/c", "a + b/c", "a & b/c", "a / b/c"])(
  "%j is read as a sentence",
  (typed) => expect(parseEntrants(typed)).toEqual(["a", "b/c"]),
);

test("tests are known by their path", () => {
  const tests = [
    ...["test/cart.js", "src/__tests__/cart.tsx", "cart.test.ts", "cart.spec.js", "cart_test.go", "test_cart.py"],
    ...["spec/cart_spec.rb", "src/CartTest.java", "Shop.Tests/Cart.cs", "conftest.py", "__snapshots__/a.snap"],
  ];
  const others = ["src/latest.ts", "contest/entry.py", "src/inspect.ts", "docs/spec.md", "vitest.config.ts"];
  expect([...tests, ...others].filter(isTestPath)).toEqual(tests);
});

test("an unknown cost is never shown as zero, nor a part of one as the whole", () => {
  const shown = (...usages) => formatKnownCost(costOf(usages.map((usage) => ({ ...NO_USAGE, ...usage }))));
  expect([shown(), shown({}), shown({ input: 9, unpriced: true })]).toEqual(Array(3).fill("cost unknown"));
  expect(shown({ usd: 0.5 }, {})).toBe("at least $0.50");
  expect(shown({ input: 9 })).toBe("$0.00");
});

test("the fullest scoreboard is one message, and outside text stays text", () => {
  const [long, id] = ["`@everyone **".repeat(40), "9".repeat(20)];
  const tests = { changed: 1000, deleted: 1000, firstPath: long };
  const work = { files: 99_999, added: 9_999_999, removed: 9_999_999, check: "failed", tests };
  const usage = { ...NO_USAGE, usd: 1234.5, unpriced: true };
  const entrant = { name: long, threadId: id, score: { state: "waiting-for-model", elapsedMs: 1e8, usage, work } };
  const race = { id, title: long, by: { id }, baseCommit: "f".repeat(40), startedAt: 1 };
  const { text, buttons } = scoreboardOf({ ...race, entrants: Array(4).fill(entrant) });
  expect(splitMessage(text)).toHaveLength(1);
  expect(text.replace(/`[^`\n]*`/g, "")).not.toContain("everyone");
  expect(buttons.map(({ label }) => label)).toEqual(["Keep 1", "Keep 2", "Keep 3", "Keep 4", "Stop"]);
});
