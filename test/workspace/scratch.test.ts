import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { removeTree } from "../../src/workspace/files/files.ts";
import { pruneScratch, saveSentFile, spillResult } from "../../src/workspace/files/scratch.ts";
import { createRepository, createSite, git, put, textOf } from "./fixture.ts";

test("a spilled result is whole, and git does not see it", async () => {
  const { workspace } = createSite();
  createRepository(workspace);
  expect(textOf(workspace, await spillResult({ workspace }, "../call|1", "all of it"))).toBe("all of it");
  expect(git(workspace, "status", "--porcelain")).toBe("");
});

test("a sent file gets a safe name, the same each time", async () => {
  const { workspace } = createSite();
  const save = (name: string, content = "x"): Promise<string> =>
    saveSentFile({ workspace }, "1", name, Buffer.from(content));
  for (const name of ["../x", "..", "", "a\\b\0.txt", `${"語".repeat(300)}.png`]) {
    const path = await save(name);
    expect(dirname(path)).toBe(".openclaw/files");
    expect(await save(name)).toBe(path);
  }
  expect(await save("image.png", "one")).not.toBe(await save("image.png", "two"));
});

test.each([".openclaw", ".openclaw/results"])("a link at %s is not followed", async (link) => {
  const { home, workspace } = createSite();
  const outside = join(home, "outside");
  put(outside, { kept: "", "results/kept": "" });
  mkdirSync(dirname(join(workspace, link)), { recursive: true });
  symlinkSync(outside, join(workspace, link));
  await pruneScratch(workspace, Number.POSITIVE_INFINITY);
  expect(textOf(workspace, await spillResult({ workspace }, "a", "text"))).toBe("text");
  expect(readdirSync(outside, { recursive: true }).sort()).toEqual(["kept", "results", "results/kept"]);
});

test("a link in a file's place is replaced", async () => {
  const { home, workspace } = createSite();
  put(home, { outside: "kept" });
  for (const path of [await spillResult({ workspace }, "a", "one"), ".openclaw/.gitignore"]) {
    rmSync(join(workspace, path));
    symlinkSync(join(home, "outside"), join(workspace, path));
  }
  await spillResult({ workspace }, "a", "two");
  expect(textOf(home, "outside")).toBe("kept");
});

test("pruning removes only what is old", async () => {
  const { workspace } = createSite();
  await pruneScratch(join(workspace, "absent"), 0);
  const paths = [
    await spillResult({ workspace }, "old", ""),
    await saveSentFile({ workspace }, "1", "old", Buffer.alloc(1)),
    await spillResult({ workspace }, "new", ""),
  ].map((path) => join(workspace, path));
  for (const path of paths.slice(0, 2)) utimesSync(path, 1, 1);
  await pruneScratch(workspace, 2000);
  expect(paths.map(existsSync)).toEqual([false, false, true]);
});

test("several removals of one folder at once all succeed", async () => {
  const { workspace } = createSite();
  put(workspace, Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`old/${n}/deep/file`, "x"])));
  await Promise.all(Array.from({ length: 8 }, () => removeTree(join(workspace, "old"))));
  expect(readdirSync(workspace)).toEqual([]);
});
