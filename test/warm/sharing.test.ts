import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inputsOf } from "../../src/tasks/checks/check-inputs.ts";
import { fillingSeed } from "../../src/tasks/warm/fill-seed.ts";
import { exists } from "../../src/workspace/files/files.ts";
import { worktreesFolder } from "../../src/workspace/files/paths.ts";
import { repositoryOf } from "../../src/workspace/git/worktree-git.ts";
import { createWorktree } from "../../src/workspace/git/worktrees.ts";
import { CAN_MOVE_HOME } from "../../src/workspace/sandbox/seeds.ts";
import { commitFiles, git, makeRepository, writeFiles } from "../support/repository.ts";
import { createSite } from "../workspace/fixture.ts";

const PROJECT = { id: "shop", setup: "install", check: "test", copy: [], network: [], sandbox: false };

test.skipIf(!CAN_MOVE_HOME)("only a set-up that passes on the untouched base fills what tasks share", async () => {
  const host = createSite();
  const { settings, processes } = host;
  const { checkout: repository } = makeRepository(host.home, { hasRemote: false });
  const base = git(repository, "rev-parse", "main");
  async function isShared(name, { before, passed = true } = {}) {
    const path = join(worktreesFolder(settings), name);
    const worktree = { path, repository, branch: `bobbin/${name}`, base, baseBranch: "refs/heads/main" };
    await createWorktree(settings, worktree);
    const folder = await processes.sandbox.folderOf(name);
    before?.(path, join(folder, "home"));
    const checkout = { session: { key: name }, project: PROJECT, worktree, line: PROJECT.setup };
    await fillingSeed(host, checkout, await repositoryOf(settings, worktree), async () => {
      writeFiles(folder, { "home/.cache/package": name });
      return { passed };
    });
    await processes.sandbox.seeds.copyTo(`after-${name}`, { project: PROJECT.id, repository });
    return exists(join(await processes.sandbox.folderOf(`after-${name}`), "home/.cache/package"));
  }
  expect(await isShared("chained", { before: (path) => commitFiles(path, { "a.txt": "a" }) })).toBe(false);
  expect(await isShared("edited", { before: (path) => writeFiles(path, { "a.txt": "a" }) })).toBe(false);
  expect(await isShared("lived-in", { before: (_, home) => mkdirSync(home, { recursive: true }) })).toBe(false);
  expect(await isShared("failed", { passed: false })).toBe(false);
  expect(await isShared("base")).toBe(true);
});

test("a check's result is kept under its tree, commands, `copy` files and sandbox settings", async () => {
  const list = [{ id: "main" }, { id: "small", sandbox: { limits: { memoryMb: 100 } } }];
  const host = createSite({ config: { agents: { list } } });
  const { checkout: repository } = makeRepository(host.home, { hasRemote: false });
  const commitOf = (files, message) => {
    commitFiles(repository, files);
    const commit = git(repository, "commit-tree", "-p", "HEAD~", "-m", message, "HEAD^{tree}");
    git(repository, "reset", "-q", "--hard", "HEAD~");
    return commit;
  };
  const first = commitOf({ "a.txt": "a" }, "One");
  async function keyOf({ project, session, commit = first } = {}) {
    const own = { session: { agentId: "main", ...session }, project: { ...PROJECT, copy: ["local.env"], ...project } };
    return (await inputsOf(host, { ...own, repository, commit })).key;
  }
  const key = await keyOf();
  expect(await keyOf({ commit: commitOf({ "a.txt": "a" }, "Two") })).toBe(key);
  for (const change of [
    { commit: commitOf({ "a.txt": "b" }, "One") },
    ...[{ setup: "other" }, { check: "other" }, { network: ["registry.example"] }].map((project) => ({ project })),
    ...[{ agentId: "small" }, { confinement: {} }].map((session) => ({ session })),
  ])
    expect(await keyOf(change), JSON.stringify(change)).not.toBe(key);
  writeFileSync(join(repository, "local.env"), "A=1");
  expect(await keyOf()).not.toBe(key);
});
