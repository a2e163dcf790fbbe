import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generatedFiles } from "../../scripts/generated.ts";

const MARKER = "<!-- `npm run generate` writes everything below this line. -->";
const read = (path) => readFileSync(path, "utf8");
const generated = generatedFiles(read);

const pages = readdirSync("docs", { recursive: true })
  .filter((name) => name.endsWith(".md") && !name.startsWith("contributing/"))
  .map((name) => `docs/${name}`)
  .concat("README.md");

/** What follows the marker is left out only if the generator wrote all of it. */
function writtenPartOf(page) {
  const text = read(page);
  return text === generated[page] ? text.split(MARKER)[0] : text;
}

/** A table's bars and a list's dashes are not words. */
function wordsIn(page) {
  return writtenPartOf(page)
    .split(/\s+/)
    .filter((word) => /[\p{L}\p{N}]/u.test(word));
}

test("the manual has at most 12 pages", () => {
  expect(pages).toContain("docs/tasks.md");
  expect(pages.length).toBeLessThanOrEqual(12);
});

test("the manual has at most 14,000 words, apart from its generated tables", () => {
  expect(pages.flatMap(wordsIn).length).toBeLessThanOrEqual(14_000);
});
