import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { findOnPath } from "../../src/workspace/programs/find-program.ts";
import { eventually } from "../support/bot.ts";
import { startProject } from "../support/project.ts";

test("a spawn that Discord fails is undone before the bot has stopped, and the next start begins it afresh", async () => {
  const { bot } = await startProject({ project: { sandbox: false }, start: false });
  const [programs, reached, released] = ["programs", "reached", "released"].map((name) => join(bot.folder, name));
  mkdirSync(programs);
  // The undo asks for the worktree's status before it removes that.
  const hold = `touch ${reached}; while [ -d ${programs} ] && [ ! -e ${released} ]; do sleep 0.02; done`;
  const git = findOnPath("git", loadSettings(bot.folder, bot.env));
  writeFileSync(join(programs, "git"), `#!/bin/sh\n[ "$1" = status ] && { ${hold}; }\nexec ${git} "$@"`, {
    mode: 0o755,
  });
  bot.env.PATH = `${programs}:${bot.env.PATH}`;
  await bot.start();
  const mend = bot.discord.intercept(({ path }) => (path.endsWith("/threads") ? { status: 503 } : undefined));
  const { id: thread } = bot.owner.say(bot.general, `${bot.mention} hello`);
  await eventually(() => existsSync(reached));

  const stopped = bot.stop();
  writeFileSync(released, "");
  await stopped;
  expect(readdirSync(join(bot.dataDir, "worktrees"))).toEqual([]);

  mend();
  await bot.start();
  await bot.discord.waitFor(() => bot.discord.threads().some(({ id }) => id === thread));
  await bot.shows(thread, "**No changes**");
});
