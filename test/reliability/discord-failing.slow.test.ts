import { PermissionFlagsBits } from "discord-api-types/v10";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { call, eventually, gate } from "../support/bot.ts";
import { echoed, hurrying, isSendTo, slowEcho, startWatched } from "./helpers.ts";

const failing = (bot, applies, fault) => bot.discord.intercept((request) => (applies(request) ? fault : undefined));
const triesOf = (bot, applies) => bot.discord.requests.filter(applies).length;

test("a channel that fails for a quarter of an hour holds up no other, and then gets its answers in order", async () => {
  const bot = await startWatched();
  const [stuck, free] = [await bot.spawned("stuck"), await bot.spawned("free")];
  await bot.idle();
  const recover = failing(bot, isSendTo(stuck), { status: 503 });
  for (const [index, text] of ["one", "two"].entries()) {
    bot.owner.say(stuck, text);
    await eventually(async () => (await bot.database.rowsIn("outbox")) > index);
  }
  bot.owner.say(free, "meanwhile");
  await bot.shows(free, "echo: meanwhile");
  await hurrying(bot, () => triesOf(bot, isSendTo(stuck)) > 70);
  recover();
  await hurrying(bot, () => echoed(bot, stuck).includes("two"));
  await bot.idle();
  expect(
    bot
      .texts(stuck)
      .slice(3)
      .map((text) => text.split("\n")[0]),
  ).toEqual(["echo: one", "echo: two"]);
});

test("a 429 is waited out, and a lost response is not posted twice, even once Discord has forgotten the nonce", async () => {
  const bot = await startWatched({ script: () => "the same words", discord: { nonceWindowMs: 0 } });
  const thread = await bot.spawned();
  const faults = [];
  bot.discord.intercept((request) => (isSendTo(thread)(request) ? faults.shift() : undefined));
  for (const [index, fault] of [
    { status: 429, retryAfter: 0.05 },
    "lose-response",
    "drop",
    { status: 500 },
  ].entries()) {
    faults.push(fault);
    bot.owner.say(thread, "again");
    await bot.shows(thread, "the same words", index + 2);
    await bot.idle();
  }
  expect(faults).toEqual([]);
  expect(bot.texts(thread).filter((text) => text.includes("the same words"))).toHaveLength(5);
});

test("a post that Discord will never take gives way to a notice, and its channel goes on", async () => {
  const bot = await startWatched();
  const thread = await bot.spawned("task");
  const isPostOf = (text) => (request) =>
    request.path.startsWith("/channels/") && request.body?.content?.includes(text);
  failing(bot, isPostOf("blocked"), { status: 400, code: 200000 });
  failing(bot, isPostOf("poison"), { status: 500 });
  for (const [index, text] of ["blocked", "poison"].entries()) {
    bot.owner.say(thread, text);
    await eventually(() => triesOf(bot, ({ body }) => body?.content?.includes(text)) > 0);
    await hurrying(bot, () => bot.texts(thread).filter((shown) => /not be shown.*subagents log/.test(shown))[index]);
  }
  bot.owner.say(thread, "harmless");
  await bot.shows(thread, "echo: harmless");
  expect(echoed(bot, thread)).toEqual(["task", "harmless"]);
  expect(await bot.run(thread, "subagents log")).toContain("echo: poison");
});

test("mid-answer, an archived thread reopens, and a locked or deleted one sends its result to the parent", async () => {
  const { script, finish } = slowEcho();
  const bot = await startWatched({ script });
  const { discord, general } = bot;
  const secret = discord.addThread({ parentId: general, name: "secret", private: true });
  const threads = [];
  for (const name of ["archived", "locked", "deleted", "draft deleted", "private"]) {
    threads.push(await bot.spawn(`slow ${name}`, {}, { at: name === "private" ? secret : general }));
  }
  const drafts = await Promise.all(threads.map((thread) => bot.shows(thread, "One moment.")));
  const [archived, locked, deleted, draftless, hidden] = threads;
  discord.archiveThread(archived);
  discord.lockThread(locked);
  discord.deleteChannel(deleted);
  discord.deleteMessage(draftless, drafts[3].id);
  discord.deleteChannel(hidden);
  await eventually(async () => (await bot.database.rowsIn("bindings")) === 2);
  finish();
  await bot.idle();

  expect(echoed(bot, archived)).toEqual(["slow archived"]);
  expect(echoed(bot, draftless)).toEqual(["slow draft deleted"]);
  expect(echoed(bot, general).sort()).toEqual(["slow deleted", "slow locked"]);
  expect(bot.texts(general).filter((text) => text.includes("**success**"))).toHaveLength(2);
  expect(bot.texts(general).join()).not.toContain("private");
  expect(await bot.run(secret, "subagents log", { target: "slow private" })).toContain("echo: slow private");
});

test("an answer waits for a permission that was taken away, and the parent channel names it once", async () => {
  const bot = await startWatched();
  const { discord, general } = bot;
  const thread = await bot.spawned("task");
  discord.denyBot(general, PermissionFlagsBits.SendMessagesInThreads);
  bot.owner.say(thread, "patient");
  await bot.shows(general, `Bobbin cannot post in <#${thread}>`);
  await hurrying(bot, () => triesOf(bot, ({ status }) => status === 403) > 5, MINUTE);
  discord.allowBot(general, PermissionFlagsBits.SendMessagesInThreads);
  await hurrying(bot, () => echoed(bot, thread).includes("patient"), MINUTE);
  expect(bot.texts(general)).toEqual([expect.stringContaining("**Send Messages in Threads**")]);
});

test("without Attach Files a long answer keeps its opening, and says what is missing", async () => {
  const bot = await startWatched({ script: () => `The opening.\n\n${"A long line of words.\n".repeat(1000)}` });
  bot.discord.denyBot(bot.general, PermissionFlagsBits.AttachFiles);
  const thread = await bot.spawned();
  expect(bot.texts(thread).join()).toMatch(/The opening\..*\*\*Attach Files\*\*.*\*\*success\*\*/s);
});

test("a parent gets its child's result while Discord is out of reach, and the post follows", async () => {
  const child = gate();
  const script = ({ prompt, last }) => {
    if (prompt.startsWith("[Subagent Task]")) return child.opened.then(() => "forty-two");
    if (prompt.includes("[Announce]")) return `It says ${/Result:\n(.*)/.exec(prompt)[1]}.`;
    return last.role === "user" ? call("sessions_spawn", { task: "think" }) : "Asked.";
  };
  const bot = await startWatched({ script });
  const dm = bot.owner.dm();
  bot.owner.say(dm, "delegate");
  await bot.shows(dm, "Asked.");
  const recover = failing(bot, () => true, "drop");
  child.open();
  await eventually(() => bot.model.requests.at(-1).prompt.includes("forty-two"));
  await hurrying(bot, () => triesOf(bot, ({ status }) => status === 0) > 20);
  recover();
  await hurrying(bot, () => bot.texts(dm).join().includes("It says forty-two."));
  await bot.idle();
  expect(bot.texts(dm).filter((text) => text.includes("forty-two"))).toHaveLength(1);
});

test("posts that wait through a restart keep their order, and a draft does not pass them", async () => {
  const slow = slowEcho();
  const script = (request) =>
    request.prompt.includes("slow") && request.last.role === "user"
      ? { text: "First step.", ...call("session_status") }
      : slow.script(request);
  const bot = await startWatched({ script });
  const thread = await bot.spawned("task");
  await bot.idle();
  const recover = failing(bot, ({ path }) => path.startsWith(`/channels/${thread}/messages`), { status: 500 });
  bot.owner.say(thread, "quick");
  await eventually(async () => (await bot.database.rowsIn("outbox")) === 1);
  bot.owner.say(thread, "slow");
  await eventually(async () => (await bot.database.rowsIn("outbox")) === 2);
  await bot.stop();

  recover();
  const asked = bot.model.requests.length;
  const login = gate();
  bot.discord.intercept(({ path }) => (path === "/gateway/bot" ? login.opened : undefined));
  const started = bot.start();
  await eventually(() => bot.model.requests.length > asked);
  const from = bot.clock.now();
  await hurrying(bot, () => bot.clock.now() > from + 10_000, 1000);
  login.open();
  await started;
  slow.finish();
  await bot.shows(thread, "echo: slow");
  expect(bot.texts(thread).join()).toMatch(/echo: quick.*First step\..*One moment/s);
});

test("when the commands cannot be registered, the bot stays up and says so", async () => {
  const bot = await startWatched({ start: false, expectErrors: true });
  failing(bot, ({ path }) => path.endsWith("/commands"), { status: 400, code: 30034 });
  await bot.start();
  bot.owner.say(bot.general, `${bot.mention} still there?`);
  await bot.shows(bot.general, "echo: still there?");
  expect(bot.errors()).toEqual([expect.stringContaining("Discord refused the slash commands")]);
});
