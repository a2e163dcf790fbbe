import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { startWatched } from "../reliability/helpers.ts";
import { call } from "../support/bot.ts";
import { git, makeRepository } from "../support/repository.ts";

const unavailable = process.platform !== "linux" || (spawnSync("bwrap", ["--version"]).status !== 0 && !process.env.CI);
const LOOK = "git for-each-ref; git cat-file --batch-all-objects --batch | grep -aoE '[a-z]+-words' | sort -u";

test.skipIf(unavailable)("a public task's git holds nothing of a private thread", async () => {
  const commands = [];
  const outputs = [];
  const bot = await startWatched({
    start: false,
    script({ last }) {
      if (last.role !== "tool") return commands.length > 0 ? call("exec", { command: commands.shift() }) : "Ready.";
      return `Done ${outputs.push(last.text)}.`;
    },
  });
  const { checkout } = makeRepository(bot.folder);
  bot.configure({ projects: { shop: { source: checkout, channels: [bot.general] } } });
  await bot.start();
  async function run(thread, command) {
    const number = outputs.length + 1;
    commands.push(command);
    bot.owner.say(thread, "go");
    await bot.shows(thread, `Done ${number}.`);
    await bot.idle();
    return outputs.at(-1);
  }
  const commit = (name) => `echo ${name}-words > ${name}.txt && git add -A && git commit -qm Work`;
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  const hidden = await bot.spawned("work", { label: "layoffs" }, { at: hideout });
  const moving = await bot.spawned("work", { label: "wanderer" });
  const open = await bot.spawned("work");
  await bot.idle();

  await run(hidden, `${commit("committed")} && git branch severance && echo unsaved-words > unsaved.txt`);
  await run(moving, commit("early"));
  expect(await run(open, LOOK)).toMatch(/bobbin\/wanderer.*early-words/s);
  const other = bot.discord.addThread({ parentId: bot.general, name: "other", private: true });
  await bot.run(other, "focus", { target: "wanderer" });
  expect(await run(other, `${commit("late")} && ${LOOK}`)).toMatch(/\nearly-words\nlate-words$/);
  expect(await run(hidden, `git fsck --no-dangling; ${LOOK}`)).toMatch(/^\w+ commit.*severance.*committed-words/s);

  // The repository has all of it, so shipping, collisions and backups do too.
  const stored = git(checkout, "cat-file", "--batch-all-objects", "--batch");
  for (const name of ["committed", "unsaved", "late"]) expect(stored).toContain(`${name}-words`);
  git(checkout, "gc", "--quiet");
  const seen = await run(open, LOOK);
  expect(seen).toContain("refs/heads/main");
  const [branch] = /bobbin\/\w+/.exec(bot.texts(hidden)[0]);
  expect(seen).not.toContain(branch);
  expect(seen).not.toMatch(/layoffs|severance|wanderer|bobbin-|(committed|unsaved|late)-words/);

  await run(open, `git symbolic-ref HEAD refs/heads/${branch}`);
  expect(await run(open, `git status --short --branch; ${LOOK}`)).not.toMatch(new RegExp(`${branch}|committed-words`));
});
