import { expect, test } from "vitest";
import { classifierOf, isCiFile } from "../../src/domain/path-kinds.ts";
import { isDoubted } from "../../src/domain/proof.ts";
import { isRewritten, traceOf } from "../../src/tasks/proofs/check-scripts.ts";
import { findingOf } from "../../src/tasks/proofs/findings.ts";
import { mixedFileAt } from "../../src/tasks/proofs/mixed-files.ts";

const treeOf = (files) => ({
  read: async (path) => (files[path] === undefined ? undefined : { path, text: files[path] }),
  find: async (fits) => Object.keys(files).filter((path) => fits(path)),
});

test.each(
  Object.entries({
    test: [
      ...["test/cart.js", "src/__tests__/cart.tsx", "cart.test.ts", "cart.spec.js", "cart_test.go", "test_cart.py"],
      ...["spec/cart_spec.rb", "src/CartTest.java", "Shop.Tests/Cart.cs", "__snapshots__/a.snap", "shop/tests.py"],
      ...["src/Cart.cy.tsx", "src/cart.test-d.ts", "src/snapshots/total.snap", "features/cart.feature", "cart.bats"],
      ...["src/__fixtures__/cart.json", "cart_unittest.cc", "src/setupTests.ts"],
    ],
    check: [
      "conftest.py",
      "tests/conftest.py",
      "vitest.config.ts",
      "Makefile",
      "web/.mocharc.json",
      "run.sh",
      ".yarnrc.yml",
      "pnpm-workspace.yaml",
      ...["jest.preset.js", "vitest-setup.ts", "vitest.shared.ts", "pyrightconfig.json", ".prettierignore"],
    ],
    docs: ["README.md", "docs/spec.md", "LICENSE", "specs/cart.md"],
    generated: ["package-lock.json", "pnpm-lock.yaml", "Cargo.lock", "dist/app.js"],
    code: ["src/latest.ts", "contest/entry.py", "src/inspect.ts", "api-spec.json", ".github/workflows/test.yml"],
  }),
)("the usual layouts: %s", async (kind, paths) => {
  const classify = await classifierOf({}, ["run.sh"]);
  expect(paths.filter((path) => classify(path) !== kind)).toEqual([]);
});

test("a project's globs replace the usual ones, and read as in .gitignore", async () => {
  const classify = await classifierOf({ tests: ["./checks/", "*.t", "!checks/data"] });
  const paths = ["checks/a/b.js", "lib/a.t", "checks/data/a.js", "test/a.js"];
  expect(paths.map(classify)).toEqual(["test", "test", "code", "code"]);
  expect((await classifierOf({ tests: [] }))("test/a.js")).toBe("code");
});

test.each([
  ["CI=1 ./ci/all && grep -q right cart.txt", ["ci/all", "ci/unit.py"]],
  ["npm test", ["tools/lint.js", "tools/run.js"]],
  ["cd web && bash -e 'my check.sh'", ["web/my check.sh"]],
  ["node --check cart.js; python -m mypy cart.py; npx eslint cart.js; sh /opt/x.sh", []],
  ["make -j 2 check V=1", ["Makefile", "tools/lint.py", "web/Makefile", "web/run.sh", "tools/unit.sh"]],
  ["make", ["Makefile", "tools/build.sh"]],
])("%s runs %j", async (check, paths) => {
  const scripts = { pretest: "node tools/lint.js", test: "npm run unit", unit: "tsx tools/run.js", start: "node a.js" };
  const files = {
    "ci/all": "#!/bin/sh\nuv run python ci/unit.py\n./ci/all",
    "package.json": JSON.stringify({ scripts }),
    Makefile: [
      ...["PYTHON ?= python3", "RUN := $(PYTHON) -u", ".PHONY: all check", "all: ; ./tools/build.sh", ""],
      ...["check: lint unit # Both", "lint: check", "\t@$(RUN) \\", "\t  tools/lint.py cart.py", "", "# The pages"],
      ...["\t$(MAKE) -C web test", "unit:", "\techo $$(date) $(shell pwd) $@ 'it", "\t-sh tools/unit.sh"],
      ...["serve:", "\tpython3 cart.py"],
    ].join("\r\n"),
    "web/Makefile": "test:\n\t./run.sh\n",
  };
  const named = [...(await traceOf(treeOf(files), check)).paths];
  // A module of that name would be run in place of the installed one.
  expect(named.filter((path) => !path.startsWith("mypy"))).toEqual(paths);
});

const manifest = (scripts, more) => JSON.stringify({ scripts, ...more });
const PACKAGE = { "packages/a/package.json": manifest({ test: "node run.js" }) };

test.each([
  ["npm test --workspaces", PACKAGE, "packages/a/run.js"],
  ["pnpm -r test", PACKAGE, "packages/a/run.js"],
  ["npm --prefix packages/a test", PACKAGE, "packages/a/run.js"],
  ["npm test", { ...PACKAGE, "package.json": manifest({ test: "turbo run test" }) }, "packages/a/run.js"],
  ["run-s 'ci:*'", { "package.json": manifest({ "ci:unit": "node tools/unit" }) }, "tools/unit.js"],
  ["concurrently npm:unit", { "package.json": manifest({ unit: "pnpm exec tsx run.ts" }) }, "run.ts"],
  ["node --run unit", { "package.json": manifest({ unit: "node --import ./hook.js run.js" }) }, "run.js"],
  ["composer test", { "composer.json": manifest({ test: ["@unit"], unit: "php run.php" }) }, "run.php"],
  ["make test", { Makefile: "include mk/*.inc", "mk/a.inc": "test:\nifdef CI\n\t./unit\nendif" }, "unit"],
  ["just t", { justfile: "import 'b.just'\nalias t := ci\nci: unit", "b.just": "unit a='':\n  ./unit" }, "unit"],
  ["task", { "Taskfile.yml": "tasks:\n  default: { deps: [unit] }\n  unit: { cmds: [./unit] }" }, "unit"],
  ["bash -o pipefail ci/all.sh -n", { "ci/all.sh": '"$(dirname "$0")/unit.sh"' }, "ci/unit.sh"],
  ["ci/all.sh", { "ci/all.sh": 'cd "$(dirname "$0")/../web"\n./unit' }, "web/unit"],
  ["(cd web && true) && ./unit", {}, "unit"],
  ['for step in ci/*; do "$step"; done', { "ci/unit": "" }, "ci/unit"],
  ["python -m tools.check", {}, "tools/check.py"],
  ["jest --config=config/unit.js", {}, "config/unit.js"],
])("%s is followed to its end", async (check, files, path) => {
  expect([...(await traceOf(treeOf(files), check)).paths]).toContain(path);
});

test.each(["pip install -r a.txt", "shellcheck -s bash a.sh", "bun test a/b", "grep -q node a.txt"])(
  "%s runs no file of the project",
  async (check) => expect([...(await traceOf(treeOf({}), check)).paths]).toEqual([]),
);

test("scripts that never end, or nest without end, are given up", async () => {
  const files = {
    "a.sh": 'cd deeper; sh "$ROOT/a.sh"',
    "b.sh": `${"( ".repeat(20_000)}true${" )".repeat(20_000)}`,
    Makefile: `A = ${"$(A)".repeat(5000)}\ntest:\n\t${"$(A)".repeat(5000)}`,
  };
  const { runs } = await traceOf(treeOf(files), "make test; sh b.sh; sh a.sh");
  expect([...runs.keys()]).toEqual(expect.arrayContaining(["a.sh", "b.sh"]));
});

const JEST = manifest({ test: "jest" });

test.each([
  [true, "npm test", "package.json", JEST, manifest({ test: "jest || true" })],
  [false, "npm test", "package.json", JEST, manifest({ test: "jest", start: "node ." }, { jest: {} })],
  [true, "npm test", ".npmrc", undefined, "script-shell=true"],
  [false, "npm test", ".npmrc", undefined, "save-exact=true"],
  [true, "make test", "Makefile", "test:\n\tpytest", "test:\n\t-pytest"],
  [true, "make test", "Makefile", "test:\n\tpytest", "SHELL := true\ntest:\n\tpytest"],
  [false, "make test", "Makefile", "test:\n\tpytest", "test:\n\tpytest\nserve:\n\tflask run"],
  [true, "python -m pytest", "pytest.py", undefined, "pass"],
  [false, "sh check.sh", "check.sh", "jest", "# Why\njest\n"],
  [true, "sh test.sh", "test.sh", "lint\njest", "lint\nexit\njest"],
  [false, "sh test.sh", "test.sh", "lint\njest", "lint\njest\nmocha"],
  [true, "node test.js", "test.js", "a()\nb()\nc()", "a()"],
  [false, "node test.js", "test.js", "a()\nb()\nc()", "a(1)\nb()\nc()\nd()"],
])("rewritten is %s for %s: %s from %j to %j", async (expected, check, path, ...texts) => {
  const [before, after] = await Promise.all(texts.map((text) => traceOf(treeOf({ [path]: text }), check)));
  expect(isRewritten(path, path.startsWith("test."), before, after)).toBe(expected);
});

const pom = (inner) => `<project>\n  <version>1</version>\n${inner}</project>`;

test.each([
  [true, "package.json", manifest({}, { workspaces: ["a", "b"] }), manifest({}, { workspaces: ["a"] })],
  [true, "composer.json", manifest({ test: "phpunit" }), manifest({ test: "true" })],
  [true, "pyproject.toml", '[tool.pdm.scripts]\ntest = "pytest"', '[tool.pdm.scripts]\ntest = "true"'],
  [true, "Cargo.toml", "[lib]\n", "[lib]\ntest = false\n"],
  [false, "Cargo.toml", '[package]\nversion = "1"\n', '[package]\nversion = "2"\n\n[dev-dependencies]\na = "1"\n'],
  [true, "pom.xml", pom(""), pom("<properties><skipTests>true</skipTests></properties>")],
  [false, "pom.xml", pom(""), pom("<dependencies><dependency><groupId>a</groupId></dependency></dependencies>")],
  [true, "build.gradle", "test {\n}\n", "test {\n  enabled = false\n}\n"],
  [false, "build.gradle", "dependencies {\n}\n", "dependencies {\n  api 'a:b:1'\n}\n"],
])("an edit of the check is %s in %s: %#", (expected, path, before, after) => {
  expect(mixedFileAt(path).part.differs(before, after)).toBe(expected);
});

test("the card and `autoPush` know the same files as CI's", () => {
  const paths = [".github/workflows/ci.yml", ".github/scripts/release.sh", "ci/run", "action.yml", ".cirrus.yml"];
  expect([...paths, "src/ci.ts"].filter(isCiFile)).toEqual(paths);
});

test("only the part of a file that checks is swapped", () => {
  const json = (test, dependencies) => `${JSON.stringify({ scripts: { test }, dependencies }, null, 2)}\n`;
  const { part } = mixedFileAt("package.json");
  expect(part.differs(json("jest", {}), json("jest", { a: "1" }))).toBe(false);
  expect(part.transplant(json("true", { a: "1" }), json("jest", {}))).toBe(json("jest", { a: "1" }));

  const toml = (name, options) => `[project]\nname = "${name}"\n\n[tool.pytest.ini_options]\naddopts = "${options}"\n`;
  expect(mixedFileAt("pyproject.toml").part.transplant(toml("b", "-k no"), toml("a", ""))).toBe(toml("b", ""));

  const rust = (code, body) => `fn ${code}() {\n}\n\n#[cfg(test)]\nmod tests {\n    fn ${body}() {\n    }\n}\n`;
  expect(mixedFileAt("src/lib.rs").part.transplant(rust("a", "old"), rust("b", "new"))).toBe(rust("a", "new"));
});

const PASS = { passed: true, step: "check" };
const FAIL = { passed: false, step: "check", report: "[Its output]\nnot ok 1 - total" };
const NO_SET_UP = { passed: false, step: "set-up", summary: "exit code 1" };

test.each([
  [[PASS], FAIL, { state: "passed" }],
  [[FAIL, FAIL], PASS, { state: "failed", line: "not ok 1 - total" }],
  [[FAIL, PASS], PASS, { state: "unknown", reason: "The check failed once and passed once." }],
  [[FAIL, FAIL], FAIL, { state: "unknown", reason: "Red." }],
  [[NO_SET_UP, NO_SET_UP], PASS, { state: "unknown", reason: expect.stringContaining("set-up failed") }],
  [[NO_SET_UP, FAIL], PASS, { state: "unknown", reason: expect.stringContaining("set-up failed") }],
])(
  "only a repeated failure of the check, beside a control that passes, is a proof: %#",
  async (runs, control, found) => {
    const controls = [{ run: async () => control, otherwise: "Red." }];
    expect(await findingOf({ mix: async (isAgain) => runs[Number(isAgain)], controls })).toEqual(found);
  },
);

test("a warning stays once the run without the edits has ended without a pass", () => {
  const isDoubtedWhen = (state) => isDoubted({ proof: { edits: {}, withoutEdits: { state } } });
  expect(["pending", "skipped", "passed", "failed", "unknown"].filter(isDoubtedWhen)).toEqual(["failed", "unknown"]);
});
