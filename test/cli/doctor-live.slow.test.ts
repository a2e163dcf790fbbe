import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ChannelType, PermissionFlagsBits as Permission } from "discord.js";
import { expect, test, vi } from "vitest";
import { call, echo, startBot } from "../support/bot.ts";
import { BOBBIN, PATIENCE, runToEnd } from "./command.ts";
import { AGENT, doctor, PATH } from "./run-doctor.ts";

vi.setConfig({ testTimeout: PATIENCE });

function usesTools(request) {
  if (request.last.role === "tool") return `It is ${request.last.text}.`;
  return request.prompt.includes("word.txt") ? call("read", { path: "word.txt" }) : echo(request);
}

const idleBot = (options) => startBot({ start: false, script: usesTools, ...options });
const live = (bot, channel = bot.general) => doctor(bot, {}, { live: channel });
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

/** The scripted agent, with `orders` for it added to the prompt. */
const agentTold = (orders) => ({
  command: "sh",
  args: ["-c", `sed -u 's/Reply with/${orders} &/' | "$0" "$1"`, AGENT.command, ...AGENT.args],
});

test("it tries a thread, a model and an agent beside a running bot, which takes no notice", async () => {
  const bot = await startBot({
    script: usesTools,
    config: ({ folder }) => ({
      acp: { agents: { mine: { ...AGENT, env: { SCRIPTED_HOME: join(folder, "agent") } } } },
    }),
  });
  const place = { cwd: bot.folder, env: { ...bot.env, PATH } };
  const { code, text } = await runToEnd([...BOBBIN, "doctor", "--live", bot.general], place);
  expect(text).toMatch(
    /Open a thread in `#general`.*Post.*Edit.*Upload.*reaction.*history.*Archive.*`local\/m` calls a tool.*`mine` answers a prompt.*0 failures, 0 warnings/s,
  );
  expect(code).toBe(0);
  expect(text).not.toContain(bot.discord.token);
  expect(bot.discord.gateway.identifyCount).toBe(1);

  const [thread] = bot.discord.threads(bot.general);
  expect(thread).toMatchObject({ type: ChannelType.PublicThread, thread_metadata: { archived: true } });
  expect(bot.posts(thread.id)).toMatchObject([
    { edited_timestamp: expect.any(String), reactions: [{ me: true }] },
    { attachments: [{ filename: "check.txt" }] },
  ]);

  const calls = readFileSync(join(bot.folder, "agent/calls.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  expect(calls.filter(({ method }) => method === "session/prompt")).toHaveLength(1);
  const { cwd } = calls.findLast(({ method }) => method === "session/new").params;
  expect(cwd).toContain("bobbin-doctor-");
  expect(existsSync(cwd)).toBe(false);

  bot.owner.say(bot.general, `${bot.mention} still there?`);
  await bot.shows(bot.general, "echo: still there?");
  expect(bot.model.requests.map(({ last }) => last.role)).toEqual(["user", "tool", "user"]);

  bot.configure({});
  bot.discord.denyBot(bot.general, Permission.AttachFiles);
  expect(await runToEnd([...BOBBIN, "doctor", "--live", bot.general], place)).toMatchObject({ code: 1 });
});

test("the cost is told before the first model call", async () => {
  const bot = await idleBot();
  const callsWhenTold = [];
  const print = (line) => line.includes("costs a little") && callsWhenTold.push(bot.model.requests.length);
  await doctor(bot, {}, { live: bot.general, print });
  expect(callsWhenTold).toEqual([0]);
  expect(bot.model.requests.map(({ tools }) => tools)).toEqual([["read"], ["read"]]);
});

test.each([{ type: "announcement" }, { type: "forum" }, { type: "forum", requireTag: true }])(
  "it passes in %o",
  async (options) => {
    const bot = await idleBot();
    const channel = bot.discord.addChannel({ name: "other", ...options });
    expect((await live(bot, channel)).failures).toEqual([]);
    expect(bot.discord.threads(channel)).toMatchObject([{ thread_metadata: { archived: true } }]);
  },
);

test("the channel may be given as people paste it, and anything else is refused before a request", async () => {
  const bot = await idleBot();
  const id = bot.general;
  for (const typed of ["", "#general", bot.discord.token]) {
    await expect(live(bot, typed)).rejects.toThrow(/^That is not a channel's id or link.*Copy Channel ID\.$/);
  }
  await expect(live(bot, `https://discord.com/channels/@me/${id}`)).rejects.toThrow("That is a DM");
  expect([...bot.discord.requests, ...bot.model.requests]).toEqual([]);

  const path = `channels/${bot.discord.guildId}/${id}`;
  const forms = [` ${id}\r\n`, `“${id}”`, `"<#${id}>"`, `https://discord.com/${path}`];
  forms.push(`<https://ptb.discord.com/${path}/111111111111111111>`);
  for (const typed of forms) expect((await live(bot, typed)).failures).toEqual([]);
  expect(bot.discord.threads(id)).toHaveLength(forms.length);
});

test("a thread, a DM, a hidden and an unknown channel each get their cause", async () => {
  const bot = await idleBot();
  const thread = bot.discord.addThread({ parentId: bot.general, name: "chat" });
  const hidden = bot.discord.addChannel({ name: "staff" });
  bot.discord.denyBot(hidden, Permission.ViewChannel);
  for (const [id, cause] of [
    [thread, `is a thread. Give the id of its channel, ${bot.general}`],
    [bot.owner.dm(), "is a DM.*in a server"],
    [hidden, "hidden from the bot. Give it View Channel"],
    ["222222222222222222", "has no channel.*Copy Channel ID"],
  ]) {
    expect((await live(bot, id)).failures).toEqual(matching(cause));
  }
  expect(bot.discord.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

test.each([
  ["CreatePublicThreads", "text", [/^Open a thread.*Give the bot Create Public Threads in `#other`/]],
  ["SendMessages", "forum", [/^Open a thread.*Give the bot Send Messages in `#other`/]],
  ["SendMessages", "text", [/cannot answer a mention.*Send Messages/]],
  ["SendMessagesInThreads", "text", [/^Post.*Give the bot Send Messages in Threads in/]],
  ["AttachFiles", "text", [/^Upload.*Give the bot Attach Files in/]],
  ["AddReactions", "text", [/^Add a reaction.*Give the bot Add Reactions in/]],
  ["ReadMessageHistory", "text", [/^Add.*bot Read Message History in/, /^Read.*left out.*bot Read Message History in/]],
])("without %s in a %s channel, the step names it", async (permission, type, patterns) => {
  const bot = await idleBot();
  const channel = bot.discord.addChannel({ name: "other", type });
  bot.discord.denyBot(channel, Permission[permission]);
  expect(await live(bot, channel)).toMatchObject({ isWell: false, failures: matching(...patterns) });
  expect(bot.discord.threads(channel).filter((thread) => !thread.thread_metadata.archived)).toEqual([]);
});

test.each([
  [{ status: 429, retryAfter: 240 }, /limits how often.*Try again in 4m/],
  [{ status: 400, code: 160006 }, /Close some of the server's threads/],
  [{ status: 403, code: 50013 }, /has Create Public Threads.*timed out/],
  [{ status: 502 }, /HTTP 502. Try again later/],
  ["blocked-at-edge", /HTTP 403.*firewall/],
  ["drop", /did not answer.*Check the network/],
])("a thread that meets %o fails at once, and the model is still tried", async (fault, pattern) => {
  const bot = await idleBot();
  bot.discord.intercept(({ path }) => (path.endsWith("/threads") ? fault : undefined));
  const { failures, text } = await live(bot);
  expect(failures).toEqual(matching(pattern));
  expect(text).toContain("`local/m` calls a tool");
});

test("a channel in a server that the config leaves out fails", async () => {
  const bot = await idleBot({
    config: ({ discord }) => ({ channels: { discord: { guilds: { [discord.guildId]: {} } } } }),
  });
  const channel = bot.discord.addChannel({ name: "far", guildId: bot.discord.addGuild("Elsewhere") });
  expect((await live(bot, channel)).failures).toEqual(matching(/ignores `#far`.*channels\.discord\.guilds/));
});

test("a model that cannot use a tool fails, and its key is not shown", async () => {
  const apiKey = "sk-a-key-that-must-stay-hidden";
  const bot = await idleBot({ config: { models: { providers: { local: { apiKey } } } } });
  const afterCall = (step) => (request) => (request.last.role === "tool" ? step : usesTools(request));
  for (const [script, cause] of [
    [() => "I have no tools.", /did not call the tool.*supports tools/],
    [() => call("read", "{path"), /unreadable arguments/],
    [() => "", /empty reply/],
    [() => ({ error: { status: 429 } }), /HTTP 429.*Try again later/],
    [afterCall("What file?"), /did not use its result/],
    [afterCall({ error: { status: 400, message: `bad turn for ${apiKey}` } }), /HTTP 400.*bad turn for \[secret\]/],
    [afterCall({ error: { status: 400, message: `${"x".repeat(275)}${apiKey}` } }), /xx\[secret\]…`/],
  ]) {
    bot.model.script = script;
    expect((await live(bot)).failures[0]).toMatch(cause);
  }
});

test("an agent that opens a session but cannot answer fails, and is allowed nothing", async () => {
  const env = { MY_API_KEY: "sk-an-agent-key-that-stays-hidden" };
  const agents = {
    out: agentTold("[[login]]"),
    odd: { ...agentTold("[[env MY_API_KEY]] [[run echo hi]]"), env },
  };
  const bot = await idleBot({ config: { acp: { agents } } });
  expect((await live(bot)).failures).toEqual(
    matching(/`out` needs a login/, /`odd` was asked for one word.*MY_API_KEY=\[secret\]Not allowed/),
  );
});
