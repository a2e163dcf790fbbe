import { existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  createWorktree,
  diffWorktree,
  planWorktree,
  removeWorktreeIfUnused,
} from "../../src/workspace/git/worktrees.ts";
import { commitAll, createRepository, createSite, git, put, TOKEN } from "./fixture.ts";

async function start(files?) {
  const { settings, workspace, home } = createSite();
  createRepository(workspace, files);
  const { worktree } = await planWorktree(settings, workspace, "1", "fix");
  await createWorktree(settings, worktree);
  const diff = () => diffWorktree(settings, worktree);
  const remove = () => removeWorktreeIfUnused(settings, worktree);
  return { workspace, home, path: worktree.path, diff, remove };
}

function commit(folder, files) {
  put(folder, files);
  commitAll(folder);
}

function treeOf(folder) {
  git(folder, "add", "--all");
  return git(folder, "write-tree");
}

test("a patch carries any name, content and change of kind, byte for byte", async () => {
  const everyByte = Buffer.from(Array.from({ length: 600 }, (_, index) => index % 256));
  const { workspace, home, path, diff } = await start({ file: "1\n", "dir/a": "2\n", "link/a": "3\n", old: everyByte });
  for (const name of ["file", "dir", "link"]) rmSync(join(path, name), { recursive: true });
  symlinkSync("file", join(path, "link"));
  put(path, {
    "file/a": "",
    dir: "crlf \r\nno end",
    latin: Buffer.from("café\n", "latin1"),
    wide: Buffer.from("one\ntwo\n", "utf16le"),
    old: Buffer.concat([everyByte.subarray(0, 300), Buffer.alloc(3), everyByte]),
    fresh: everyByte,
  });
  // Other systems refuse such a name.
  if (process.platform === "linux") writeFileSync(Buffer.from(join(path, "café.txt"), "latin1"), "x\n");
  writeFileSync(join(home, "patch"), (await diff()).patch);
  git(workspace, "apply", join(home, "patch"));
  expect(treeOf(workspace)).toBe(treeOf(path));
});

test("a patch that is too large keeps the files that fit, and applies", async () => {
  const { workspace, home, path, diff } = await start();
  put(path, { large: `${"x".repeat(999)}\n`.repeat(9000), small: "kept\n" });
  writeFileSync(join(home, "patch"), (await diff()).patch);
  git(workspace, "apply", join(home, "patch"));
  expect(git(workspace, "status", "--porcelain")).toBe("?? small");
});

test("a secret in a binary or UTF-16 file is hidden in the patch", async () => {
  const { path, diff } = await start();
  put(path, { binary: `\0${TOKEN}\0`, wide: Buffer.from(TOKEN, "utf16le") });
  const { patch, hidesSecrets } = await diff();
  expect(
    patch
      .toString()
      .replaceAll("\0", "")
      .match(/^\+\[secret\]$/gm),
  ).toHaveLength(2);
  expect(hidesSecrets).toBe(true);
});

test.each(["main", "upstream"])("after a rebase on %s, the diff has only the session's work", async (onto) => {
  const { workspace, path, diff } = await start();
  commit(path, { mine: "1\n" });
  git(workspace, "checkout", "-B", onto);
  commit(workspace, { theirs: "2\n" });
  if (onto !== "main") git(workspace, "branch", `--set-upstream-to=${onto}`, "main");
  git(workspace, "checkout", "-b", "elsewhere", "HEAD~");
  git(path, "rebase", onto);
  expect((await diff()).files.map((file) => file.path)).toEqual(["mine"]);
});

test.each(["squashed", "rebased"])("a branch that was %s counts as merged, until it has more", async (how) => {
  const { workspace, path, remove } = await start();
  commit(path, { first: "1\n" });
  commit(path, { second: "2\n" });
  commit(workspace, { theirs: "3\n" });
  expect(await remove()).toBe(false);
  if (how === "rebased") git(workspace, "cherry-pick", "main..bobbin/fix");
  else {
    git(workspace, "merge", "--squash", "bobbin/fix");
    commitAll(workspace);
  }
  commit(workspace, { first: "changed since\n" });
  commit(path, { third: "4\n" });
  expect(await remove()).toBe(false);
  git(path, "reset", "--hard", "HEAD~");
  expect([await remove(), existsSync(path)]).toEqual([true, false]);
});
