import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { launchDemo } from "./demo-process.ts";

vi.setConfig({ testTimeout: 90_000 });

const projectOf = ({ temp }) => join(temp, readdirSync(temp)[0], "tally");

test.each([
  ["an empty home", {}],
  [
    "a git config that forbids the commit",
    { ".gitconfig": "[commit]\ngpgsign = true\n[user]\nuseConfigOnly = true\n" },
  ],
])("with %s, the sample project is a clean repository", async (_, files) => {
  const demo = launchDemo({ programs: ["git"], files });
  await demo.link();
  const git = (...args) => execFileSync("git", args, { cwd: projectOf(demo), encoding: "utf8" });
  expect(git("ls-tree", "--name-only", "HEAD")).toBe(
    "README.md\nindex.html\npackage.json\nprice.js\nserve.js\nsplit.js\ntest.js\ntest\n",
  );
  expect(git("status", "--porcelain")).toBe("");
  expect(demo.output).not.toContain("Git:");
});

test("without git the demo starts, and says what is missing", async () => {
  const demo = launchDemo();
  await demo.link();
  expect(demo.output).toContain("not installed, so there is no project, and `worktree: True` will not work");
  expect(readdirSync(projectOf(demo))).not.toContain(".git");
});
