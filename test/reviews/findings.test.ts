import { expect, test } from "vitest";
import { summaryOf, textOf, verdictOf } from "../../src/tasks/reviews/findings.ts";

test.each([
  "[high] src/cart.js:12 It rounds twice.",
  "- **[HIGH]** `src/cart.js:12` — It rounds twice.",
  "1. [High] **src/cart.js:12**: It rounds twice.\r\n",
  "\uFEFF### [high] src/cart.js:12\r\n\r\n  It rounds twice.",
  "[Critical] src/cart.js:12 It rounds twice.",
])("a finding is read however a model dresses it: %j", (answer) => {
  expect(textOf(verdictOf(answer))).toBe("🔴 **high** · `src/cart.js:12`\nIt rounds twice.");
});

test("findings are sorted worst first, and the other words are kept", () => {
  const verdict = verdictOf(
    "I ran the tests.\n\n[low] a b.md:1 Typo.\n[high] No test covers it.\n[low] c.js Unused.\n\n## Bye",
  );
  expect(verdict.findings.map(({ where, text }) => [where, text])).toEqual([
    [undefined, "No test covers it."],
    ["a b.md:1", "Typo."],
    ["c.js", "Unused."],
  ]);
  expect([verdict.remarks, summaryOf(verdict)]).toEqual(["I ran the tests.\n\n## Bye", "3 findings, 1 high"]);
});

test("a finding keeps its paragraphs and its code when it is moved up", () => {
  const text = `It rounds twice:\n\n\`\`\`sh\n# try it\nnode cart.js\n\`\`\`\n\n${"Round once. ".repeat(300)}See?`;
  const { findings, remarks } = verdictOf(`[low] a.js:1 Typo.\n\n[high] b.js:2 ${text}\n\n[low] c.js:3 Unused.`);
  expect([findings[0].text, remarks]).toEqual([text, ""]);
  expect(textOf({ findings, remarks })).toContain(text);
});

test("only an answer that says so counts as clean", () => {
  const summaries = ["**No findings.**", "This would lose data.", "No findings\n[low] a.js:1 But."].map(verdictOf);
  expect(summaries.map(summaryOf)).toEqual(["no findings", "remarks only", "1 finding"]);
  expect(summaryOf(verdictOf("No findings in the tests, but cart.js loses data."))).toBe("remarks only");
});
