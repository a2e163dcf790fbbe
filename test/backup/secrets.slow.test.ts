import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startShop } from "../shipping/shop.ts";
import { git, writeFiles } from "../support/repository.ts";
import { bobbinIn } from "./cli.ts";

const KEY = "planted-0123456789";

test("a copied secret reaches no backup, in a commit or a snapshot, and the rest comes back with its undo", async () => {
  const { bot, checkout, remote, task, edit } = await startShop({ project: { copy: [".env"] } });
  writeFiles(checkout, { ".env": `API_KEY=${KEY}\n` });
  const { thread } = await task("cart.txt", "fixed");
  const worktree = join(bot.dataDir, "worktrees", readdirSync(join(bot.dataDir, "worktrees"))[0]);
  writeFiles(worktree, { "env.bak": `API_KEY=${KEY}\n`, "conf/old.bak": KEY });
  git(worktree, "add", "env.bak", "cart.txt");
  git(worktree, "commit", "-qm", "Fix");
  await edit(thread, "first.txt", "one");
  await edit(thread, "second.txt", "two");
  writeFiles(worktree, { "cart.txt": KEY });

  const printed = await bobbinIn(bot, ["backup", "saved.tgz"]);
  expect(printed).toMatch(/^0 Saved.*hold a secret, and were left out/s);
  for (const name of ["env.bak", "conf/old.bak", "cart.txt"]) expect(printed).toContain(`  ${name}\n`);
  await bot.stop();
  for (const folder of [bot.dataDir, checkout]) rmSync(folder, { recursive: true });
  git(bot.folder, "clone", "-q", remote, checkout);
  expect(await bobbinIn(bot, ["restore", "saved.tgz"])).toMatch(/^0 Restored .* with 1 worktree/);

  const objects = execFileSync("git", ["cat-file", "--batch-all-objects", "--batch"], { cwd: checkout });
  expect(objects.includes(KEY)).toBe(false);
  git(checkout, "fsck");
  expect(git(worktree, "log", "--format=%s")).toBe("Fix\nBegin");
  expect(git(worktree, "status", "--short")).toBe("?? first.txt\n?? second.txt");
  expect(readFileSync(join(worktree, "cart.txt"), "utf8")).toContain("fixed");
  await bot.start();
  expect(await bot.run(thread, "undo")).toMatch(/^You undid/);
  expect(["first.txt", "second.txt"].map((name) => existsSync(join(worktree, name)))).toEqual([true, false]);
});
