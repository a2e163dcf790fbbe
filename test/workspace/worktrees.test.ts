import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import type { Worktree } from "../../src/domain/session.ts";
import {
  createWorktree,
  diffWorktree,
  planWorktree,
  removeWorktreeIfUnused,
} from "../../src/workspace/git/worktrees.ts";
import { commitAll, createRepository, createSite, git, put, type Site, textOf } from "./fixture.ts";

function repositorySite(): Site {
  const site = createSite();
  createRepository(site.workspace, { "a.txt": "one\n", "sub/b.txt": "two\n", ".gitignore": "ignored\n" });
  return site;
}

async function open({ settings, workspace }: Site, id = "session-1", label = "fix"): Promise<Worktree> {
  const { worktree } = await planWorktree(settings, workspace, id, label);
  await createWorktree(settings, worktree);
  return worktree;
}

test("refuses a plain folder, a repository with no commit, and a machine with no git", async () => {
  const { settings, workspace } = createSite();
  await expect(planWorktree(settings, workspace, "1", "a")).rejects.toThrow("not a git repository");
  git(workspace, "init");
  await expect(planWorktree(settings, workspace, "1", "a")).rejects.toThrow("no commit");
  await expect(planWorktree({ ...settings, variables: {} }, workspace, "1", "a")).rejects.toThrow("Install git");
});

test("a repository around the data folder is not a default workspace's", async () => {
  const { settings, home, workspace } = createSite({ workspace: "data/workspaces/main" });
  createRepository(home);
  await expect(planWorktree(settings, workspace, "1", "a")).rejects.toThrow("not a git repository");
});

test("a plan names a valid, free branch and the same subfolder, and changes nothing", async () => {
  const { settings, workspace, home } = repositorySite();
  git(workspace, "branch", "bobbin/taken");
  const names = new Map([
    ["Fix/Login", "Fix/Login"],
    ["Fix the ~login.. page!", "fix-the-login-page"],
    ["a.lock", "a-lock"],
    ["Taken", "Taken-2"],
    ["taken/more", "taken-more"],
    ["🙂", "12345678"],
    [undefined, "12345678"],
  ]);
  for (const [label, name] of names) {
    const { worktree, cwd } = await planWorktree(settings, join(workspace, "sub"), "12345678-9abc", label);
    expect([worktree.branch, cwd]).toEqual([`bobbin/${name}`, join(worktree.path, "sub")]);
  }
  expect(existsSync(join(home, "data/worktrees"))).toBe(false);
});

test("two worktrees change one file while the checkout stays clean", async () => {
  const site = repositorySite();
  const worktrees = [await open(site, "1"), await open(site, "2")];
  for (const { path, branch } of worktrees) put(path, { "a.txt": branch });
  for (const worktree of worktrees) await createWorktree(site.settings, worktree);
  expect(worktrees.map(({ path }) => textOf(path, "a.txt"))).toEqual(["bobbin/fix", "bobbin/fix-2"]);
  expect(git(site.workspace, "status", "--porcelain")).toBe("");
});

test("a half-made or deleted worktree is made again, with its commits", async () => {
  const site = repositorySite();
  const worktree = await open(site);
  rmSync(join(worktree.path, "a.txt"));
  put("/", { [`${worktree.path}.unfinished`]: "" });
  await createWorktree(site.settings, worktree);
  expect(textOf(worktree.path, "a.txt")).toBe("one\n");

  put(worktree.path, { "a.txt": "committed\n" });
  commitAll(worktree.path);
  rmSync(worktree.path, { recursive: true });
  expect((await diffWorktree(site.settings, worktree)).patch.toString()).toContain("+committed");
  mkdirSync(join(worktree.path, "sub"), { recursive: true });
  await createWorktree(site.settings, worktree);
  expect(textOf(worktree.path, "a.txt")).toBe("committed\n");
});

test("a worktree is removed only with no changes and no unmerged commits", async () => {
  const site = repositorySite();
  const worktree = await open(site);
  const remove = (): Promise<boolean> => removeWorktreeIfUnused(site.settings, worktree);
  put(worktree.path, { "new.txt": "" });
  expect(await remove()).toBe(false);
  commitAll(worktree.path);
  expect(await remove()).toBe(false);
  git(site.workspace, "merge", worktree.branch);
  git(worktree.path, "checkout", "--detach");
  git(worktree.path, "commit", "--allow-empty", "--message=Detached");
  expect(await remove()).toBe(false);
  git(worktree.path, "checkout", worktree.branch);
  expect(await remove()).toBe(true);
  expect(existsSync(worktree.path)).toBe(false);
  expect(await remove()).toBe(true);
});

test("an untouched worktree leaves no branch, and keeps its name for its return", async () => {
  const site = repositorySite();
  const worktree = await open(site);
  expect(await removeWorktreeIfUnused(site.settings, worktree)).toBe(true);
  expect(git(site.workspace, "branch", "--list", "bobbin/*")).toBe("");
  expect((await planWorktree(site.settings, site.workspace, "2", "fix")).worktree.branch).toBe("bobbin/fix-2");
  await createWorktree(site.settings, worktree);
  expect(git(worktree.path, "branch", "--show-current")).toBe("bobbin/fix");
});

test("the diff has commits, edits and new files, and leaves the index alone", async () => {
  const site = repositorySite();
  const worktree = await open(site);
  put(worktree.path, { "a.txt": "changed\n" });
  commitAll(worktree.path);
  put(worktree.path, { "sub/b.txt": "owt\n", ":né *.txt": "x\ny\n", ignored: "x", image: Buffer.alloc(4) });
  git(worktree.path, "init", "nested");
  const index = join(site.workspace, ".git/worktrees", basename(worktree.path), "index");
  const before = readFileSync(index);
  const { files, patch, truncated } = await diffWorktree(site.settings, worktree);
  expect(files.map(Object.values)).toEqual([
    [":né *.txt", 2, 0],
    ["a.txt", 1, 1],
    ["image", 0, 0],
    ["sub/b.txt", 1, 1],
  ]);
  expect([patch.includes("+changed"), truncated]).toEqual([true, false]);
  expect(readFileSync(index)).toEqual(before);

  put(worktree.path, { large: `${"x".repeat(999)}\n`.repeat(9000) });
  const large = await diffWorktree(site.settings, worktree);
  expect([large.truncated, large.patch.length <= 8 * 2 ** 20, large.files.length]).toEqual([true, true, 5]);
});

test("no program that the repository names is run", async () => {
  const site = createSite();
  const program = join(site.workspace, ".git/hooks/post-checkout");
  const plant = (folder: string): void => {
    const keys = ["core.fsmonitor", "diff.external", "diff.x.textconv", "filter.x.clean", "filter.x.smudge"];
    for (const key of keys) git(folder, "config", key, program);
  };
  const files = { "a.txt": "one\n", ".gitattributes": "* filter=x diff=x\n" };
  createRepository(site.workspace, files);
  const worktree = await open(site);
  createRepository(join(worktree.path, "nested"), files);
  commitAll(worktree.path);
  put("/", { [program]: `#!/bin/sh\ntouch '${site.home}/ran'\n` });
  chmodSync(program, 0o755);
  plant(site.workspace);
  git(site.workspace, "config", "filter.x.required", "true");
  plant(join(worktree.path, "nested"));
  put(worktree.path, { "a.txt": "two\n", "nested/a.txt": "two\n", "new.txt": "" });

  await open(site, "2");
  expect((await diffWorktree(site.settings, worktree)).patch.toString()).toContain("+two");
  expect(await removeWorktreeIfUnused(site.settings, worktree)).toBe(false);
  expect(existsSync(join(site.home, "ran"))).toBe(false);
});
