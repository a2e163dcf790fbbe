import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bobbin } from "../../bench/program.ts";
import { eventually } from "../support/bot.ts";
import { gitShop } from "./real-git.ts";

/** Takes from root its right to ignore permissions, which no other user has. */
const AS_ANY_USER = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
const lock = (folder) =>
  `mkdir -p ${folder}/a/b && touch ${folder}/a/b/c && chmod 0 ${folder}/a/b && chmod 555 ${folder}/a`;

test("Merge, Discard and a deletion remove the read-only folders that a set-up leaves", async () => {
  // On a slow machine a spare checkout is begun meanwhile. That is on no branch, so it fails and is removed.
  const setup = `n=$RANDOM; git symbolic-ref -q HEAD && ${lock("cache")} && ${lock("$HOME/cache$n")} && ! touch cache/a/d`;
  const shop = await gitShop({ project: { setup, check: "true" }, files: { ".gitignore": "cache\n" } });
  const { bot } = shop;
  const [program, ...args] = [...AS_ANY_USER, process.execPath, ...bobbin("start")];
  const child = spawn(program, args, { cwd: bot.folder, env: { ...bot.env, LOG_LEVEL: "info" } });
  const ended = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  let log = "";
  for (const output of [child.stdout, child.stderr]) output.on("data", (text) => (log += text));
  await eventually(() => log.includes("is online"));

  const { thread } = await shop.begin("echo new > cart.txt");
  expect(await shop.ship(thread)).toContain("Merged");
  await shop.run(thread, "echo more > cart.txt");
  await bot.owner.click((await bot.owner.command(thread, "discard")).message, "Discard");
  await bot.shows(thread, "**Discarded**");
  await eventually(() => expect(readdirSync(join(bot.dataDir, "worktrees"))).toEqual([]));

  const locked = () => shop.sh(bot.dataDir, "find . -name 'cache[0-9]*' -prune");
  expect(locked()).not.toBe("");
  const [{ value: target }] = await bot.owner.autocomplete(bot.general, "session delete", "target", "");
  await bot.owner.click((await bot.owner.command(bot.general, "session delete", { target })).message, "Delete");
  await eventually(() => locked() === "");
  expect(log).not.toContain("EACCES");
});
