import { expect, test } from "vitest";
import { propose } from "../../src/tasks/projects/proposals/propose.ts";

const npm = (scripts, more) => ({ "package.json": JSON.stringify({ scripts, ...more }) });
const empty = (...names) => Object.fromEntries(names.map((name) => [name, ""]));
const TEST = { test: "vitest" };
const VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install";
const EXTRAS = '[project]\r\nname = "shop"\r\n[project.optional-dependencies]\r\ntest = ["pytest"]\r\n';

// biome-ignore format: a table
test.each([
  ["three scripts", { ...npm({ ...TEST, lint: "eslint", typecheck: "tsc" }), ...empty("package-lock.json") }, "npm ci", "npm run typecheck && npm run lint && npm test"],
  ["a script that the tests run anyway", npm({ lint: "eslint", pretest: "npm run lint", ...TEST }), "npm install --no-package-lock", "npm test"],
  ["no test script", { ...npm({ build: "tsc" }), ...empty("package-lock.json") }, "npm ci", undefined],
  ["npm's placeholder, and a watcher", npm({ test: 'echo "Error: no test specified"', tsc: "tsc --watch" }), "npm install --no-package-lock", undefined],
  ["no test script, and a Makefile", { ...npm({}), Makefile: ".PHONY: test\ntest: build\n\ttrue" }, "npm install --no-package-lock", "make test"],
  ["a Makefile alone", { Makefile: "test := 1\r\nall check:\r\n" }, undefined, "make check"],
  ["a Makefile with no tests", { Makefile: "all:\n" }, undefined, undefined],
  ["a lock file alone", empty("package-lock.json"), undefined, undefined],
  ["a broken manifest", { "package.json": "{", "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", undefined],
  ["packageManager over a stale lock file", { ...npm(TEST, { packageManager: "pnpm@9.1.0" }), ...empty("package-lock.json") }, "pnpm install --no-lockfile", "pnpm test"],
  ["Yarn 1", { ...npm(TEST), ...empty("yarn.lock") }, "yarn install --frozen-lockfile", "yarn test"],
  ["Yarn 4", { ...npm(TEST, { packageManager: "yarn@4.5.0" }), ...empty("yarn.lock") }, "yarn install --immutable", "yarn test"],
  ["Bun", { ...npm(TEST), ...empty("bun.lockb") }, "bun install --frozen-lockfile", "bun run test"],
  ["uv", { "pyproject.toml": EXTRAS, "uv.lock": "" }, "uv sync --locked --extra test", "uv run pytest"],
  ["uv with no tests", { "pyproject.toml": "[project]", "uv.lock": "" }, "uv sync --locked", undefined],
  ["Poetry", { "pyproject.toml": '[tool.poetry.group.dev.dependencies]\npytest = "*"' }, "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", "poetry run pytest"],
  ["a Python package", { "pyproject.toml": EXTRAS }, `${VENV} -e '.[test]' pytest`, ".venv/bin/python -m pytest"],
  ["requirements and unittest", empty("requirements.txt", "tests"), `${VENV} -r requirements.txt`, ".venv/bin/python -m unittest discover -s tests"],
  ["Go without go.sum, and a formatter", { ...npm({}), ...empty("go.mod") }, "go mod download", "go test ./..."],
  ["Rust without Cargo.lock", empty("Cargo.toml"), "cargo fetch", "cargo test"],
  ["two languages", { ...npm(TEST), "Cargo.toml": "[workspace]", "Cargo.lock": "" }, "npm install --no-package-lock && cargo fetch --locked", "npm test && cargo test --workspace"],
  ["Node with requirements for its docs", { ...npm(TEST), ...empty("requirements.txt", "test") }, "npm install --no-package-lock", "npm test"],
  ["Maven", empty("pom.xml"), undefined, "mvn -B test"],
  ["Gradle's wrapper", empty("build.gradle.kts", "gradlew"), undefined, "./gradlew --no-daemon test"],
  ["Composer", empty("composer.json", "phpunit.xml.dist"), "composer install", "vendor/bin/phpunit"],
  ["Bundler", empty("Gemfile", ".rspec"), "bundle install", "bundle exec rspec"],
])("%s", async (_, files, setup, check) => {
  const proposal = await propose({ names: Object.keys(files), read: async (name) => files[name] ?? "" });
  expect([proposal?.setup, proposal?.check]).toEqual([setup, check]);
});
