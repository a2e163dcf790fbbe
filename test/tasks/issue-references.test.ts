import { expect, test } from "vitest";
import { closingOnly, issuesNamedIn, withFixes } from "../../src/domain/issue-references.ts";

test.each([
  ["fix #12, (#7) and #12.", [12, 7]],
  ["Acme/Shop#3 but not other/shop#4", [3]],
  ["<https://github.com/acme/shop/issues/12#issuecomment-5>", [12]],
  ["[it](https://www.github.com/ACME/shop/issues/123456).", [123456]],
  ["https://github.com/other/shop/issues/12 https://example.com/acme/shop/issues/12", []],
  ["https://github.com/acme/shop/pull/12 https://example.com/?page=#12", []],
  ["see <#123> and &#39; and a#1", []],
  ["make it #123456, #000, #12ab34 or #11223344", []],
  ["the colour #333 of #123", [123]],
  ["fix #333", [333]],
  ["`#1` ``a ` #2`` ```\n#3\n``` #4", [4]],
  ["> they said #1\nfix #2\n>>> and\n#3", [2]],
])("%j names the issues %j", (message, numbers) => {
  expect(issuesNamedIn(message, { host: "github.com", repo: "acme/shop" })).toEqual(numbers);
});

test("only the given issues stay closable", () => {
  const text = "Fixes #12, closes: #120, resolves other/shop#12, fixed https://github.com/acme/shop/issues/7";
  expect(closingOnly(text, [12])).toBe(
    "Fixes #12, closes issue #120, resolves issue other/shop#12, fixed issue https://github.com/acme/shop/issues/7",
  );
});

test("a proposed message closes each of the asker's issues in one line, and none that the agent names", () => {
  expect(withFixes("Fix #12\n\nCloses #7\nFixes #12", [12, 3])).toBe(
    "Fix issue #12\n\nCloses issue #7\n\nFixes #12\nFixes #3",
  );
  expect(withFixes("Mend the total")).toBe("Mend the total");
  // The agent's message is stored with nothing left in it that closes.
  expect(withFixes(closingOnly("Mend the total\n\nFixes #12"), [12])).toBe("Mend the total\n\nFixes #12");
});
