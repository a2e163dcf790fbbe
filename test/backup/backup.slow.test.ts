import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { startAcpBot } from "../e2e/acp-bot.ts";
import { editingModel, inQueue, shellGate, startShop } from "../shipping/shop.ts";
import { echo, eventually, gate, startBot } from "../support/bot.ts";
import { git, writeFiles } from "../support/repository.ts";
import { bobbinIn } from "./cli.ts";

vi.setConfig({ testTimeout: 90_000 });

async function loseAndRestore(bot) {
  await bot.stop();
  rmSync(bot.dataDir, { recursive: true });
  const printed = await bobbinIn(bot, ["restore", "saved.tgz"]);
  await bot.start();
  return printed;
}

test.for(["checkout", "URL"])("unshipped work of a %s comes back in another folder, with its undo", async (kind) => {
  const { bot, remote, task, edit, tapMerge, mergeable, onBase } = await startShop();
  if (kind === "URL") {
    bot.configure({ projects: { shop: { source: `file://${remote}`, channels: [bot.general], sandbox: false } } });
    await bot.restart();
  }
  const { thread } = await task("cart.txt", "fixed");
  const worktreeIn = (dataDir) => join(dataDir, "worktrees", readdirSync(join(dataDir, "worktrees"))[0]);
  git(worktreeIn(bot.dataDir), "commit", "-qam", "Fix");
  await edit(thread, "new.txt", "untracked");
  writeFiles(bot.dataDir, { "workspaces/main/MEMORY.md": "remembered" });

  expect(await bobbinIn(bot, ["backup", "saved.tgz"])).toMatch(/^0 Saved the database, .* 1 worktree in /);
  expect(statSync(join(bot.folder, "saved.tgz")).mode & 0o777).toBe(0o600);
  const moved = join(bot.folder, "elsewhere");
  bot.env.BOBBIN_DATA_DIR = moved;
  expect(await loseAndRestore(bot)).toMatch(/^0 Restored .* with 1 worktree/);

  expect(existsSync(bot.dataDir)).toBe(false);
  expect(readFileSync(join(moved, "workspaces/main/MEMORY.md"), "utf8")).toBe("remembered");
  expect(git(worktreeIn(moved), "log", "--format=%s")).toBe("Fix\nBegin");
  expect(git(worktreeIn(moved), "status", "--short")).toBe("?? new.txt");
  const last = bot.posts(thread).at(-1).id;
  expect(await bot.run(thread, "undo")).toMatch(/^You undid/);
  await tapMerge(await mergeable(thread, last), "Fix the cart");
  await bot.shows(thread, "Merged");
  expect([onBase("cart.txt"), git(remote, "ls-tree", "--name-only", "main")]).toEqual(["fixed", "cart.txt"]);
});

test("what was open at the backup, or came after it, is not answered, run or shipped again", async () => {
  const [held, queue] = [gate(), shellGate()];
  const script = async (request) => {
    if (request.prompt.includes("slow")) await held.opened;
    return request.prompt.includes("[[") ? editingModel(request) : echo(request);
  };
  const shop = await startShop({ script, project: { check: inQueue(queue.line) } });
  const { bot } = shop;
  const dm = bot.owner.dm();
  const { thread, card } = await shop.task("cart.txt", "fixed");
  await shop.tapMerge(card, "Fix the cart");
  await queue.reached();
  bot.owner.say(dm, "slow one");
  await eventually(() => bot.model.requests.some(({ prompt }) => prompt.includes("slow")));
  bot.clock.step(-2 * HOUR);
  await bot.run(dm, "schedule add", { task: "due once", when: "1h" });
  expect(await bobbinIn(bot, ["backup", "saved.tgz"])).toMatch(/^0 /);

  held.open();
  queue.open();
  await Promise.all([bot.shows(dm, "echo: slow one"), bot.shows(thread, "Merged")]);
  bot.owner.say(dm, "later");
  await bot.shows(dm, "echo: later");
  bot.clock.step(2 * HOUR);
  await bot.shows(dm, "**success**");
  shop.pushElsewhere({ "cart.txt": "total\n" }, "Revert");
  const asked = bot.model.requests.length;

  expect(await loseAndRestore(bot)).toMatch(/^0 /);
  await bot.shows(dm, /restored from a backup.*not done again.*`due once` was due since/);
  await bot.shows(thread, /restored from a backup.*not done again/);
  bot.owner.say(dm, "again");
  await bot.shows(dm, "echo: again");
  expect(bot.model.requests).toHaveLength(asked + 1);
  expect(shop.subjects()).toEqual(["Revert", "Fix the cart", "Begin"]);
});

test("a coding agent that was at work during the backup takes the next message", async () => {
  const { bot, spawn, called, exchange } = await startAcpBot();
  const thread = await spawn("[[hang]]");
  await called("session/prompt");
  await bobbinIn(bot, ["backup", "saved.tgz"]);
  await loseAndRestore(bot);
  await exchange(thread, "[[say pear]]", "pear");
});

test("a restore refuses what could lose data, and changes nothing", async () => {
  const bot = await startBot();
  const thread = await bot.spawned();
  const at = (name) => join(bot.folder, name);
  await bobbinIn(bot, ["backup", ' "saved.tgz" ']);
  expect(await bobbinIn(bot, ["backup", "saved.tgz"])).toMatch(/^1 .*exists/);
  expect(await bobbinIn(bot, ["backup", "nowhere/saved.tgz"])).toMatch(/^1 .*nowhere` does not exist/);
  expect(await bobbinIn(bot, ["restore", "saved.tgz", "--replace"])).toMatch(/^1 Another Bobbin is running/);
  await bot.stop();

  const sound = readFileSync(at("saved.tgz"));
  writeFileSync(at("cut.tgz"), sound.subarray(0, -4));
  writeFileSync(at("flipped.tgz"), Buffer.from(sound).fill(sound.at(-200) ^ 1, sound.length - 200, sound.length - 199));
  mkdirSync(at("newer"));
  writeFileSync(at("newer/bobbin-backup.json"), '{"format":99}');
  execFileSync("tar", ["-czf", at("newer.tgz"), "-C", at("newer"), "bobbin-backup.json"]);
  execFileSync("tar", ["-czf", at("other.tgz"), "-C", bot.folder, "bobbin.json5"]);
  const contents = () => [readdirSync(bot.dataDir), readFileSync(join(bot.dataDir, "bobbin.db")).toString("base64")];
  const before = contents();
  for (const [args, refusal] of [
    ["saved.tgz", "Add --replace"],
    ["cut.tgz --replace", "is damaged"],
    ["flipped.tgz --replace", "is damaged"],
    ["newer.tgz --replace", "has format 99"],
    ["other.tgz --replace", "was not made by"],
    ["absent.tgz --replace", "There is no file"],
  ]) {
    expect(await bobbinIn(bot, ["restore", ...args.split(" ")])).toMatch(new RegExp(`^1 .*${refusal}`));
  }
  expect(contents()).toEqual(before);

  const [, aside] = /was here is in (.*)\./.exec(await bobbinIn(bot, ["restore", "saved.tgz", "--replace"]));
  expect(readFileSync(join(aside, "bobbin.db")).toString("base64")).toBe(before[1]);
  await bot.start();
  bot.owner.say(thread, "still here");
  await bot.shows(thread, "echo: still here");
});
