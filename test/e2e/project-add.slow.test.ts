import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, echo, eventually, startBot } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { commitFiles, git, makeRepository } from "../support/repository.ts";
import { labelsOf } from "./task-bot.ts";

const add = (bot, source, more) => bot.owner.command(bot.general, "project add", { source, name: "shop", ...more });

/** Puts a bubblewrap first on PATH that fails as it does in a container. Gives what mends that. */
function breakSandbox(bot) {
  const programs = join(bot.folder, "programs");
  mkdirSync(programs);
  writeFileSync(join(programs, "bwrap"), "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1", { mode: 0o755 });
  bot.env.PATH = `${programs}:${bot.env.PATH}`;
  return () => rmSync(join(programs, "bwrap"));
}

test("Use these tries the proposal on the base, where a type error shows before the first task", async () => {
  const bot = await startBot();
  const scripts = { typecheck: "sh types.sh", lint: "touch report.txt", test: 'test "$CI" = true' };
  const files = {
    "package.json": `\uFEFF${JSON.stringify({ scripts })}`,
    ".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n",
    "types.sh": "echo 'a.ts(1,7): error TS2322: No number.'; seq 300; exit 2",
  };
  const { checkout } = makeRepository(bot.folder, { files, hasRemote: false });
  const added = await add(bot, checkout);
  expect(added.content).toMatch(/`npm run typecheck && npm run lint && npm test`\nNetwork: `registries`/);
  await bot.owner.click(added.message, "Use these");
  const failed = await bot.shows(bot.general, /fails on `main`.*Set-up passed.*Check failed.*error TS2322/s);
  expect(failed.attachments).toMatchObject([{ filename: "check.log" }]);

  commitFiles(checkout, { "types.sh": "" });
  void bot.owner.click(failed, "Try again");
  const passed = await bot.shows(
    bot.general,
    /is ready.*Set-up passed.*Check passed.*makes `report.txt`. Bobbin removes/s,
  );
  expect(passed.attachments).toEqual([]);
  expect(git(checkout, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
});

test("what the check builds on the base stays out of a change, also when the agent has built it", async () => {
  const command = "make test; echo new > out/notes";
  const bot = await startBot({ script: ({ last }) => (last.role === "tool" ? "Done." : call("exec", { command })) });
  const files = { Makefile: "test:\n\tmkdir -p out; date +%N > 'out/*'\n" };
  const { checkout, remote } = makeRepository(bot.folder, { files });
  await bot.owner.click((await add(bot, checkout, { setup: "touch deps.lock" })).message, "Use these");
  await bot.shows(bot.general, /is ready.*makes `out\/\*`/s);
  const thread = await bot.spawn("take notes");
  const card = await bot.shows(thread, /Ready to merge.*1 file ·.*Check passed/s);
  await bot.owner.submitModal(await bot.owner.click(card, "Merge"), { message: "Take notes" });
  await bot.shows(thread, "**Merged**");
  expect(git(remote, "ls-tree", "-r", "--name-only", "main")).toBe("Makefile\nout/notes");
});

test("a trial names a submodule that could not be fetched", async () => {
  const bot = await startBot();
  const files = {
    Makefile: "test:\n\tcat lib/a\n",
    ".gitmodules": '[submodule "lib"]\npath = lib\nurl = ./gone.git\n',
  };
  const { checkout } = makeRepository(bot.folder, { files, hasRemote: false });
  git(checkout, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
  git(checkout, "commit", "-qm", "Add lib");
  await bot.owner.click((await add(bot, checkout)).message, "Use these");
  await bot.shows(bot.general, /fails on `main`.*could not fetch the submodule: `lib`.*Check failed/s);
});

test("where the sandbox cannot start, /project add says so, and a trial waits for the owner and outlasts a restart", async () => {
  const bot = await startBot({ start: false });
  breakSandbox(bot);
  await bot.start();
  const { checkout } = makeRepository(bot.folder);
  const [begun, released] = [join(bot.folder, "begun"), join(bot.folder, "released")];
  const added = await add(bot, checkout, { check: `touch ${begun}; test -e ${released} || sleep 60` });
  expect(added.content).toMatch(/sandbox cannot start.*No permissions.*commands ask first.*the bot's rights/s);
  expect(labelsOf(added.message)).toEqual(["Run unconfined", "Try them"]);
  await bot.owner.click(added.message, "Try them");
  await bot.shows(bot.general, "sandbox cannot start");
  expect(existsSync(begun)).toBe(false);

  await bot.owner.click(added.message, "Run unconfined");
  await bot.shows(bot.general, "chose **Run unconfined**");
  await eventually(() => existsSync(begun));
  await bot.stop();
  writeFileSync(released, "");
  await bot.start();
  await bot.shows(bot.general, /is ready.*Check passed/s);

  expect(await bot.run(bot.general, "project list")).toContain("unconfined");
  const [, id] = /Run unconfined.*`shop`\n-# `(\w+)`/.exec(await bot.run(bot.general, "rules list"));
  expect(await bot.run(bot.general, "rules remove", { id })).toContain("needs the sandbox again");
  const again = await add(bot, checkout, { check: "true" });
  await bot.owner.click(again.message, "Run unconfined");
  await eventually(async () => (await bot.run(bot.general, "project list")).includes("unconfined"));
  await bot.run(bot.general, "project remove");
  expect(labelsOf((await add(bot, checkout)).message)).toEqual(["Run unconfined"]);
});

test("a configured project's task offers Run unconfined to owners, which frees no trigger and ends with the cause", async () => {
  let [member, ci] = [];
  const { bot, startTask } = await startProject({
    start: false,
    script: (request) => (request.prompt.includes("list it") ? call("exec", { command: "touch x" }) : echo(request)),
    // A spare checkout, which a slow run leaves time for, is on no branch.
    project: ({ folder }) => ({ setup: `git symbolic-ref -q HEAD && echo ran >> ${folder}/outside; true` }),
    config({ discord, general, owner }) {
      [member, ci] = [discord.addPerson("ana"), discord.addPerson("ci", { bot: true })];
      const triggers = [{ channel: general, from: ci.id, owner: owner.id, task: "Look" }];
      return { triggers, channels: { discord: { guilds: { [discord.guildId]: { users: [member.id] } } } } };
    },
  });
  const mend = breakSandbox(bot);
  await bot.start();
  const [regretted, asked] = ["never mind", "lsit it"].map((text) => member.say(bot.general, `${bot.mention} ${text}`));
  const thread = asked.id;
  const refusals = () => bot.texts(bot.general).filter((text) => text.includes("Nothing was started"));
  await eventually(() => refusals().length === 2);
  member.delete(regretted);
  member.edit(asked, `${bot.mention} list it`);
  // A channel's events are taken in order.
  member.say(bot.general, bot.mention);
  await bot.shows(bot.general, "Say what should be done");
  const offer = await bot.shows(bot.general, /sandbox cannot start.*Run unconfined/s);
  const refused = await member.clickForReply(offer, "Run unconfined");
  await eventually(() => JSON.stringify(refused).includes("Only the bot's owner"));
  expect(await bot.run(bot.general, "project list")).not.toContain("unconfined");
  await bot.owner.click(offer, "Run unconfined");
  await bot.shows(bot.general, "chose **Run unconfined**");
  ci.say(bot.general, "Deploy failed");
  await bot.shows(bot.general, /started no task.*must run in the sandbox/);
  await bot.shows(thread, "This task runs unconfined");
  expect(bot.discord.threads()).toHaveLength(1);
  await eventually(() => bot.posts(thread).some((post) => labelsOf(post).includes("Deny")));
  expect((await member.command(bot.general, "rules list")).content).not.toContain("unconfined");
  mend();
  const confined = await startTask("hello");
  await bot.shows(confined, /^\*\*(No changes|Ready to merge)\*\*/);
  expect(bot.texts(confined).join()).not.toContain("unconfined");
  expect(readFileSync(join(bot.folder, "outside"), "utf8")).toBe("ran\n");
  expect(await bot.run(bot.general, "project list")).not.toContain("unconfined");
});
