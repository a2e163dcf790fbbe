import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { findOnPath } from "../../src/workspace/programs/find-program.ts";
import { shellGate } from "../shipping/shop.ts";
import { startProject } from "../support/project.ts";

/** Starts the bot with a git that waits at a gate whenever the shell condition holds. */
async function startWithHeldGit(bot, condition) {
  const [gate, programs] = [shellGate(), join(bot.folder, "programs")];
  mkdirSync(programs);
  const git = findOnPath("git", loadSettings(bot.folder, bot.env));
  const script = `#!/bin/sh\n${condition} && { ${gate.line}; }\nexec ${git} "$@"`;
  writeFileSync(join(programs, "git"), script, { mode: 0o755 });
  bot.env.PATH = `${programs}:${bot.env.PATH}`;
  await bot.start();
  return gate;
}

test("a spawn that Discord fails is undone before the bot has stopped, and the next start begins it afresh", async () => {
  const { bot } = await startProject({ project: { sandbox: false }, start: false });
  // The undo asks for the worktree's status before it removes that.
  const gate = await startWithHeldGit(bot, `[ "$1" = status ]`);
  const mend = bot.discord.intercept(({ path }) => (path.endsWith("/threads") ? { status: 503 } : undefined));
  const { id: thread } = bot.owner.say(bot.general, `${bot.mention} hello`);
  await gate.reached();

  const stopped = bot.running.stop(0);
  gate.open();
  await stopped;
  expect(readdirSync(join(bot.dataDir, "worktrees"))).toEqual([]);

  mend();
  await bot.start();
  await bot.discord.waitFor(() => bot.discord.threads().some(({ id }) => id === thread));
  await bot.shows(thread, "**No changes**");
});

test("a stop waits for the git of a turn that it cut short", async () => {
  const { bot, startTask } = await startProject({ project: { sandbox: false }, start: false });
  const gate = await startWithHeldGit(bot, `[ "$1" = write-tree ]`);
  const thread = await startTask("hello");
  await gate.reached();
  const stopped = bot.running.stop(0).then(() => "stopped");
  expect(await Promise.race([stopped, delay(300, "waits")])).toBe("waits");
  gate.open();
  await stopped;
  await bot.start();
  await bot.shows(thread, "**No changes**");
});
