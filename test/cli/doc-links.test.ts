import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const pages = ["README.md", "CHANGELOG.md", ...filesIn("docs").filter((path) => path.endsWith(".md"))];
const proseOf = (page) => readFileSync(page, "utf8").replace(/^```.*?^```/gms, "");

/** GitHub's anchor for each heading. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([link, file, anchor]) => ({
    link,
    path: file ? join(dirname(page), file) : page,
    anchor,
  }));

const resolves = ({ path, anchor }) => existsSync(path) && (!anchor || anchorsOf(path).includes(anchor));

test.each(pages)("every relative link in %s resolves", (page) => {
  expect(linksOf(page).filter((link) => !resolves(link))).toEqual([]);
});

test("the README links to every page", () => {
  const linked = ["README.md", ...linksOf("README.md").map(({ path }) => path)];
  expect(pages.filter((page) => !linked.includes(page))).toEqual([]);
});

test("every page that the code or a deployment file names exists", () => {
  const files = ["bin", "commands", "src", "scripts", "deploy"].flatMap(filesIn);
  const named = [...files.filter((path) => /\.(ts|yaml|service)$/.test(path)), "package.json", "Dockerfile"]
    .flatMap((path) => [...readFileSync(path, "utf8").matchAll(/(?<![\w/])(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)])
    .map(([, path, anchor]) => ({ path, anchor }));
  expect(named.length).toBeGreaterThan(0);
  expect(named.filter((link) => !resolves(link))).toEqual([]);
});
