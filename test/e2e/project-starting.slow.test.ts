import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PermissionFlagsBits } from "discord.js";
import { expect, test } from "vitest";
import { doctor } from "../cli/run-doctor.ts";
import { call, echo, eventually, gate, startBot } from "../support/bot.ts";
import { serveRepository } from "../support/git-server.ts";
import { startProject } from "../support/project.ts";
import { git, makeRepository, writeFiles } from "../support/repository.ts";
import { SCRIPTED_AGENT } from "./acp-bot.ts";

const run =
  (command) =>
  ({ messages }) =>
    messages.at(-1).role === "tool" ? `saw ${messages.at(-1).text}` : call("exec", { command });

const worktreesOf = (checkout) => [...git(checkout, "worktree", "list").matchAll(/^\S+/gm)].slice(1).map(String);

test("a mention opens a thread on itself, confined, in a worktree of the fresh base that is set up", async () => {
  const { bot, checkout, startTask, pushElsewhere } = await startProject({
    files: { "cart.txt": "old", ".gitignore": ".env.local\nbuilt\n" },
    project: (bot) => ({ copy: [".env.local"], setup: `echo built > built; echo out > ${bot.folder}/escaped; true` }),
    script: run("cat cart.txt .env.local built"),
  });
  writeFiles(checkout, { ".env.local": "copied-", "cart.txt": "uncommitted" });
  pushElsewhere({ "cart.txt": "fresh-" });
  const thread = await startTask("the total is wrong");
  await bot.shows(thread, "saw fresh-copied-built");
  await bot.shows(thread, "sandboxed");
  expect(bot.discord.channel(thread).name).toBe("the total is wrong");
  expect(existsSync(join(bot.folder, "escaped"))).toBe(false);
  expect(readFileSync(join(checkout, "cart.txt"), "utf8")).toBe("uncommitted");
});

test("a URL is cloned with its login, and a confined session can use git but not see that login", async () => {
  const { bot, remote, startTask } = await startProject({
    script: run('git log --format=%s; git remote -v; git config -l; env; cat "$(git rev-parse --git-dir)/config"'),
    start: false,
  });
  const url = await serveRepository(remote, "bot:it's-a-dummy");
  bot.configure({ projects: { shop: { source: url, channels: [bot.general] } } });
  await bot.start();
  await bot.shows(await startTask("look"), "**No changes**");
  const seen = bot.model.requests[1].messages.at(-1).text;
  expect(seen).toMatch(/^Begin\norigin\thttp:\/\/127/);
  expect(seen + (await bot.run(bot.general, "project list"))).not.toContain("a-dummy");
});

test("a project's coding agent is confined, and works unasked in the worktree that was set up", async () => {
  const { bot, startTask } = await startProject({
    project: { agent: "Scripted", setup: "echo built > built" },
    config: (bot) => {
      const home = join(bot.folder, "agent");
      mkdirSync(home);
      const env = { SCRIPTED_HOME: home };
      return {
        acp: { agents: { scripted: { command: process.execPath, args: [SCRIPTED_AGENT], env, state: [home] } } },
      };
    },
  });
  const thread = await startTask(`[[run cat built; touch ${bot.folder}/escaped]]`);
  await bot.shows(thread, "Ran: built");
  expect(existsSync(join(bot.folder, "escaped"))).toBe(false);
});

test("a thread is named after the request, wherever the mention stands", async () => {
  const { bot } = await startProject({ project: { sandbox: false }, hasRemote: false });
  const report = bot.discord.addPerson("dana").say(bot.general, "It adds twice");
  bot.owner.say(bot.general, `${bot.mention}, mend it`);
  bot.owner.say(bot.general, `mend that ${bot.mention}`);
  bot.owner.say(bot.general, bot.mention, { replyTo: report.id });
  await bot.discord.waitFor(() => bot.discord.threads().length === 3);
  expect(bot.discord.threads().map(({ name }) => name)).toEqual(["mend it", "mend that", "It adds twice"]);
});

test("a mention during downtime starts one task, however often Bobbin restarts", async () => {
  const { bot } = await startProject({ project: { sandbox: false }, hasRemote: false });
  await bot.stop();
  const { id } = bot.owner.say(bot.general, `${bot.mention} while away`);
  await bot.start();
  await bot.discord.waitFor(() => bot.discord.channel(id));
  await bot.restart();
  await bot.shows(id, "**No changes**");
  await bot.restart();
  bot.owner.say(id, "again");
  await bot.shows(id, "echo: again");
  expect(bot.discord.threads().map((thread) => thread.id)).toEqual([id]);
  expect(bot.texts(id).filter((text) => text.includes("echo: while away"))).toHaveLength(1);
  expect(bot.texts(bot.general)).toEqual([]);
});

test("with start: message, an allowed person's message or post starts a task, and a stranger's is left alone", async () => {
  const { bot } = await startProject({
    project: (bot) => {
      bot.forum = bot.discord.addChannel({ name: "bugs", type: "forum" });
      return { start: "Message", channels: [bot.general, bot.forum] };
    },
  });
  bot.discord.addPerson("stranger").say(bot.general, "hello all");
  const { id } = bot.owner.say(bot.general, "no mention");
  await bot.discord.waitFor(() => bot.discord.channel(id));
  await bot.shows(id, "echo: no mention");
  const post = bot.discord.addThread({ parentId: bot.forum, name: "A crash", by: bot.owner.id });
  await bot.shows(post, "echo: A crash");
  expect(bot.discord.threads()).toHaveLength(2);
  expect(bot.texts(bot.general)).toEqual([]);
});

test("a spawn there is a task, shares the worktree in a task's thread, and other channels are as before", async () => {
  const { bot, checkout } = await startProject();
  const thread = await bot.spawned("first");
  await bot.spawned("second", {}, { at: thread });
  await bot.spawned("plain", { worktree: false });
  expect(worktreesOf(checkout)).toHaveLength(1);
  await bot.spawned("apart", { worktree: true }, { at: thread });
  bot.owner.say(bot.general, bot.mention);
  await bot.shows(bot.general, "Say what should be done");
  const other = bot.discord.addChannel({ name: "other" });
  bot.owner.say(other, `${bot.mention} hi`);
  await bot.shows(other, "echo: hi");
  expect(worktreesOf(checkout)).toHaveLength(2);
});

test.each([
  ["a native agent", undefined],
  ["a coding agent", "scripted"],
])("a failed set-up shows its output, and Try again gives %s the task", async (_, agent) => {
  const { bot, checkout, startTask } = await startProject({
    project: {
      agent,
      sandbox: false,
      setup: "test -e mended || { printf '9%%\\r\\033[31mno lock @everyone'; exit 3; }",
    },
    config: (bot) => ({
      acp: { agents: { scripted: { command: process.execPath, args: [SCRIPTED_AGENT], env: { HOME: bot.folder } } } },
    }),
  });
  const thread = await startTask("mend the cart");
  await bot.shows(thread, /set-up failed.*exit code 3\n```\n9%\nno lock @everyone\n```/);
  const card = await bot.shows(thread, "**Set-up failed**");
  expect(bot.model.requests).toEqual([]);
  writeFileSync(join(worktreesOf(checkout)[0], "mended"), "");
  await bot.owner.click(card, "Try again");
  const { content } = await bot.shows(thread, /echo:.*\n-# /is);
  const heard = agent ? content : bot.model.requests[0].messages.map(({ text }) => text).join();
  expect(heard.match(/mend the cart/g)).toHaveLength(1);
  bot.owner.say(thread, "next");
  expect((await bot.shows(thread, /echo:.*next/is)).content).not.toContain("cart");
});

test.each([
  ["no repository", (bot) => ({ source: bot.workspace }), /is not the top of a git checkout.*`source`/],
  ["a missing base", () => ({ base: "nope" }), /has no branch `nope` on `origin`/],
  ["a failed fetch", (_, { remote }) => rmSync(remote, { recursive: true }), /could not fetch `shop`.*git login/],
])("%s is one line, and opens no thread", async (_, project, line) => {
  const { bot } = await startProject({ project });
  bot.owner.say(bot.general, `${bot.mention} go`);
  await bot.shows(bot.general, line);
  expect(bot.discord.threads()).toEqual([]);
});

test("Start a task quotes anybody's report with its files, from any channel", async () => {
  const { bot, checkout } = await startProject({ script: echo });
  const bugs = bot.discord.addChannel({ name: "bugs" });
  const stranger = bot.discord.addPerson("stranger");
  const report = stranger.say(bugs, "It adds twice", { files: [{ name: "log.txt", data: "total=4" }] });
  expect((await stranger.messageCommand(report, "Start a task")).content).toContain("You may not use");
  const start = async () =>
    bot.owner.submitModal(await bot.owner.messageCommand(report, "Start a task"), {
      task: "Fix it",
      project: ["shop"],
    });
  expect((await start()).content).toContain(`<#${report.id}>`);
  await bot.shows(report.id, "**No changes**");
  expect(bot.model.requests[0].prompt).toMatch(/Fix it\n\n\[Quoted report by stranger\]\n> It adds twice.*total=4/s);
  expect((await start()).content).toMatch(new RegExp(`in <#(?!${report.id})`));
  expect(worktreesOf(checkout)).toHaveLength(2);
});

test("the form of Start a task is answered when the fetch is slow", async () => {
  const { bot, remote } = await startProject({ start: false });
  const fetched = gate();
  const source = await serveRepository(remote, "bot:a-dummy", fetched.opened);
  bot.configure({ projects: { shop: { source, channels: [bot.general], sandbox: false } } });
  await bot.start();
  const report = bot.owner.say(bot.general, "It adds twice");
  const answer = bot.owner.submitModal(await bot.owner.messageCommand(report, "Start a task"), { task: "Fix it" });
  await eventually(() => bot.discord.requests.filter(({ path }) => path.endsWith("/callback")).length === 2);
  fetched.open();
  expect((await answer).content).toContain(`<#${report.id}>`);
});

test("/project add takes what people paste, and shows no token that was refused", async () => {
  const bot = await startBot();
  const url = await serveRepository(makeRepository(bot.folder).remote, "bot:a-dummy");
  const add = (source, more) => bot.run(bot.general, "project add", { source, name: "shop", ...more });
  expect(await add(url.replace("bot:", ""))).toMatch(/could not fetch.*\[secret\]@127/);
  expect(await add(`<${url}>`, { setup: "`npm ci`", check: "“npm test”" })).toContain("`npm ci`\nCheck: `npm test`");
  expect(await add(`git clone ${url}/`, { check: '"a" && "b"' })).toContain('Check: `"a" && "b"`');
});

test("/project add ties the channel at once and proposes commands, and remove unties it", async () => {
  const bot = await startBot();
  const { checkout } = makeRepository(bot.folder, {
    files: { "package-lock.json": "{}", "package.json": '{"scripts":{"test":"true"}}' },
  });
  expect(await bot.run(bot.general, "project add", { source: bot.workspace, name: "x" })).toContain("not the top");
  const added = await bot.owner.command(bot.general, "project add", { source: `"${checkout}"`, name: " Shop" });
  expect(added.content).toMatch(/Added `shop`.*`npm ci`.*`npm test`/s);
  await bot.spawned("first");
  expect(worktreesOf(checkout)).toHaveLength(1);
  await bot.owner.click(added.message, "Use these");
  await bot.restart();
  expect(await bot.run(bot.general, "project list")).toMatch(/`shop`.*check `npm test`/s);
  expect((await doctor(bot)).text).toContain("ok    shop: tasks start from `main`");
  expect(await bot.run(bot.general, "project remove")).toContain("Removed `shop`");
  bot.owner.say(bot.general, `${bot.mention} hi`);
  await bot.shows(bot.general, "echo: hi");
});

test("doctor names what is wrong with each project", async () => {
  const { bot, checkout, remote } = await startProject({ start: false });
  const leaky = makeRepository(bot.folder, { name: "leaky" });
  git(leaky.checkout, "remote", "set-url", "origin", await serveRepository(leaky.remote, "bot:a-dummy"));
  const projects = {
    gone: { source: join(bot.folder, "gone") },
    bare: { source: `file://${remote}`, copy: [".env.local"] },
    typo: { source: checkout, agent: "cluade" },
    leaky: { source: leaky.checkout, check: "true", sandbox: false },
  };
  bot.configure({ projects });
  const { failures, warnings } = await doctor(bot);
  expect(failures).toEqual([
    expect.stringMatching(/^gone: .*does not exist/),
    expect.stringMatching(/^bare: .*data\/projects\/bare-\w+\/.env.local` does not exist/),
    expect.stringMatching(/^typo: .*cluade/),
  ]);
  expect(warnings).toContainEqual(expect.stringMatching(/^leaky: .*holds a login/));
});

test("doctor names the channels and owners with which a project or a trigger would never start", async () => {
  const { bot, checkout } = await startProject({ start: false });
  const [unknown, closed] = ["123456789012345678", bot.discord.addChannel({ name: "closed" })];
  bot.discord.denyBot(closed, PermissionFlagsBits.CreatePublicThreads);
  const thread = bot.discord.addThread({ parentId: bot.general, name: "builds" });
  const trigger = { channel: thread, from: unknown, task: "Look.", owner: bot.owner.id };
  bot.configure({
    projects: { shop: { source: checkout, sandbox: false, channels: [bot.general, unknown, thread, closed] } },
    triggers: [trigger, { ...trigger, channel: unknown }, { ...trigger, owner: unknown }],
  });
  const { failures, text } = await doctor(bot);
  expect(text).toContain("triggers.0 can start tasks in `#general`");
  expect(failures).toEqual([
    expect.stringMatching(/^projects.shop.channels: Discord has no channel/),
    expect.stringMatching(/^projects.shop.channels: `builds` is a thread/),
    expect.stringMatching(/^projects.shop.channels: .*lacks Create Public Threads/),
    expect.stringMatching(/^triggers.1: Discord has no channel/),
    expect.stringMatching(/^triggers.2: .*is not in that server/),
  ]);
});
