import { expect, test } from "vitest";
import { classifierOf } from "../../src/domain/path-kinds.ts";
import { scriptsNamedBy } from "../../src/tasks/proofs/check-scripts.ts";
import { findingOf } from "../../src/tasks/proofs/findings.ts";
import { mixedFileAt } from "../../src/tasks/proofs/mixed-files.ts";

test.each(
  Object.entries({
    test: [
      ...["test/cart.js", "src/__tests__/cart.tsx", "cart.test.ts", "cart.spec.js", "cart_test.go", "test_cart.py"],
      ...["spec/cart_spec.rb", "src/CartTest.java", "Shop.Tests/Cart.cs", "__snapshots__/a.snap", "shop/tests.py"],
    ],
    check: ["conftest.py", "tests/conftest.py", "vitest.config.ts", "Makefile", "web/.mocharc.json", "run.sh"],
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
  expect(await scriptsNamedBy(check, async (path) => files[path])).toEqual(paths);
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
