import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const GENERATED = "<!-- `npm run generate`";

const pages = readdirSync("docs", { recursive: true })
  .filter((name) => name.endsWith(".md") && !name.startsWith("contributing/"))
  .map((name) => `docs/${name}`)
  .concat("README.md");

/** A table's bars and a list's dashes are not words. */
function wordsIn(page) {
  const [written] = readFileSync(page, "utf8").split(GENERATED);
  return written.split(/\s+/).filter((word) => /[\p{L}\p{N}]/u.test(word));
}

test("the manual has at most 12 pages", () => {
  expect(pages).toContain("docs/tasks.md");
  expect(pages.length).toBeLessThanOrEqual(12);
});

test("the manual has at most 14,000 words, apart from its generated tables", () => {
  expect(pages.flatMap(wordsIn).length).toBeLessThanOrEqual(14_000);
});
