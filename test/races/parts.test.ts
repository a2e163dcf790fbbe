import { expect, test } from "vitest";
import { splitMessage } from "../../src/discord/markdown/split.ts";
import { NO_USAGE } from "../../src/domain/usage.ts";
import { costOf, formatKnownCost } from "../../src/tasks/league/cost.ts";
import { parseEntrants } from "../../src/tasks/races/names.ts";
import { provenOf } from "../../src/tasks/races/ranking.ts";
import { scoreboardOf } from "../../src/tasks/races/scoreboard.ts";

test.each(["a,b/c", " a , b/c, ", '"a, b/c"', "“a”, “b/c”", "\ufeffa\u00a0b/c\r\n", "a;b/c", "a，b/c", "`a`,,`b/c`"])(
  "%j names two entrants",
  (typed) => expect(parseEntrants(typed)).toEqual(["a", "b/c"]),
);

test.each(["a and b/c", "a, and b/c.", "a VS. b/c", "a + b/c", "a & b/c", "a / b/c"])(
  "%j is read as a sentence",
  (typed) => expect(parseEntrants(typed)).toEqual(["a", "b/c"]),
);

test("Keep is green for the entrants with the best evidence", () => {
  const tests = { changed: 1, deleted: 0, firstPath: "cart.test.js" };
  const green = (...works) => {
    const entrants = works.map((work) => ({
      name: "a",
      score: { usage: NO_USAGE, work: { files: 1, check: "passed", ...work } },
    }));
    const { buttons } = scoreboardOf({ id: "1", title: "t", by: {}, baseCommit: "f", startedAt: 1, entrants });
    return buttons.flatMap(({ style }, index) => (style === "success" ? index : []));
  };
  expect(green({}, { withoutFix: "failed" }, { withoutFix: "passed" })).toEqual([1]);
  expect(green({}, { withoutFix: "passed" }, { tests, withoutEdits: "passed" })).toEqual([0, 2]);
  expect(green({ tests, withoutEdits: "pending" }, { tests, withoutEdits: "failed", withoutFix: "failed" })).toEqual(
    [],
  );
  const proven = (rewritten) =>
    provenOf({ proof: { edits: { paths: ["check.sh"], rewritten }, withoutEdits: { state: "passed" } } });
  expect(green(proven("check.sh"), proven(undefined))).toEqual([1]);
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
