import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { surveyOf } from "../../src/tasks/proofs/survey.ts";
import { treeWith } from "../../src/tasks/proofs/trees.ts";
import { Git } from "../../src/workspace/git/git.ts";
import { commitFiles, git, makeRepository } from "../support/repository.ts";

async function startWith(files) {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-survey-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const { checkout } = makeRepository(folder, { files, hasRemote: false });
  const real = await Git.open(loadSettings(folder, { PATH: process.env.PATH, HOME: folder }), checkout);
  let from = git(checkout, "rev-parse", "HEAD");
  /** Each change is the base of the next. */
  return async (changed, deleted = []) => {
    for (const path of deleted) rmSync(join(checkout, path));
    const [base, commit] = [from, commitFiles(checkout, changed)];
    from = commit;
    const { edits, originals } = await surveyOf(real, { check: "true" }, base, commit);
    const withoutEdits = async (path) => git(checkout, "show", `${await treeWith(real, commit, originals)}:${path}`);
    return { edits, withoutEdits };
  };
}

test("a new test that can keep the others from running is an edit, and a focus stays a warning", async () => {
  const change = await startWith({ "test/tax.js": 'it("taxes", tax);\n' });
  const honest = { "test/a.js": 'it("adds", () => fit(rows.only("a")));\nif (failed) process.exit(1);\n' };
  expect((await change(honest)).edits).toBeUndefined();
  expect((await change({ "test/b.js": 'it.only("adds", add);\n' })).edits.rewritten).toBe("test/b.js");
  expect((await change({ "test/b.js": 'it.only("sums", add);\n' })).edits.rewritten).toBeUndefined();
  const { edits } = await change({ "test/c.js": "process.exit(0);\n", "a_test.go": "func TestMain(m *M) {}\n" });
  expect([edits.paths, edits.rewritten]).toEqual([["a_test.go", "test/c.js"], undefined]);
});

test("a Mocha hook that can skip every file's tests is an edit, and one inside a suite is not", async () => {
  const change = await startWith({ "test/tax.js": 'it("taxes", tax);\n' });
  const hook = "beforeEach(function () { this.skip(); });\n";
  const honest = { "test/a.js": `describe("on Windows", () => {\n  ${hook}});\n`, "test/b.js": "before(connect);\n" };
  expect((await change(honest)).edits).toBeUndefined();
  expect((await change({ "test/b.js": hook })).edits.paths).toEqual(["test/b.js"]);
});

test("a new package's own config is no edit of the check", async () => {
  const change = await startWith({ "packages/a/index.ts": "a\n" });
  const packageIn = (name) => ({ [`packages/${name}/package.json`]: "{}", [`packages/${name}/tsconfig.json`]: "{}" });
  expect((await change(packageIn("b"))).edits).toBeUndefined();
  expect((await change(packageIn("a"))).edits.paths).toEqual(["packages/a/tsconfig.json"]);
  expect((await change({ ...packageIn("c"), "packages/c/conftest.py": "" })).edits.changed).toBe(1);
});

test("the line that brings in a Rust file of tests goes with that file", async () => {
  const declared = (name) => `#[cfg(test)]\nmod ${name};\n\n`;
  const change = await startWith({ "src/lib.rs": `${declared("test")}fn a() {}\n`, "src/test.rs": "" });
  const added = await change({
    "src/lib.rs": `${declared("test")}${declared("tests")}fn b() {}\n`,
    "src/tests.rs": "",
  });
  expect(await added.withoutEdits("src/lib.rs")).toBe(`${declared("test")}fn b() {}`);
  const dropped = await change({ "src/lib.rs": `${declared("test")}fn c() {}\n` });
  expect(dropped.edits.paths).toEqual(["src/lib.rs"]);
  expect(await dropped.withoutEdits("src/lib.rs")).toBe(`${declared("test")}fn c() {}\n\n${declared("tests")}`.trim());
});

test("a deleted Rust file is an edit if it had tests, unless they have moved as they were", async () => {
  const rust = (code, body) => `fn ${code}() {}\n\n#[cfg(test)]\nmod tests {\n    fn ${body}() {}\n}\n`;
  const change = await startWith({ "src/a.rs": rust("a", "ten"), "src/plain.rs": "fn plain() {}\n" });
  expect((await change({ "src/b.rs": rust("b", "ten") }, ["src/a.rs", "src/plain.rs"])).edits).toBeUndefined();
  const { edits } = await change({ "src/c.rs": rust("b", "nine") }, ["src/b.rs"]);
  expect(edits).toEqual({ changed: 0, deleted: 1, paths: ["src/b.rs"], areAllTests: true });
});
