import { expect, test } from "vitest";
import { deferred } from "../../src/base/waiting.ts";
import { adoptLeftovers, notingLeftovers } from "../../src/workspace/git/leftovers.ts";
import { repositoryOf } from "../../src/workspace/git/worktree-git.ts";
import { snapshotWorktree } from "../../src/workspace/git/worktree-snapshot.ts";
import { createWorktree, holdsUnmergedWork, planWorktree } from "../../src/workspace/git/worktrees.ts";
import { createRepository, createSite, git, put } from "./fixture.ts";

test("what a set-up wrote stays out of a snapshot across a crash, until somebody makes it their work", async () => {
  const { settings, workspace } = createSite();
  createRepository(workspace, { "app.lock": "old\n" });
  const { worktree } = await planWorktree(settings, workspace, "session", "task");
  await createWorktree(settings, worktree);
  const { path, base } = worktree;
  const repository = await repositoryOf(settings, worktree);
  const snapshot = () => snapshotWorktree(settings, worktree, repository);
  const changed = async () => git(workspace, "diff", "--name-only", base, await snapshot());
  const setUp = (run) => notingLeftovers(settings, worktree, repository, { isFirst: true, followsChange: false }, run);
  const write = async () => put(path, { "app.lock": "new\n", made: "" });

  const crashed = deferred();
  void setUp(async () => {
    await write();
    crashed.resolve();
    await deferred().promise;
  });
  await crashed.promise;
  await setUp(write);
  expect(await changed()).toBe("");
  expect(await holdsUnmergedWork(settings, worktree)).toBe(false);

  put(path, { "app.lock": "staged\n" });
  git(path, "add", "app.lock");
  await write();
  const tree = await snapshot();
  expect(git(workspace, "show", `${tree}:app.lock`)).toBe("new");

  await adoptLeftovers(worktree, repository, base, tree);
  git(path, "reset", "--quiet");
  expect(await changed()).toBe("app.lock");
});
