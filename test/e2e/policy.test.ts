import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BUILT_IN_TOOLS } from "../../src/tools/builtin/index.ts";
import { call, eventually, gate } from "../support/bot.ts";
import { after, spawnAndYield, startDelegating } from "./delegation-bot.ts";

const TOOL_NAMES = BUILT_IN_TOOLS.map(({ name }) => name);

/** A bot with a channel for each agent. */
async function startAgents(list, tools, channelRules) {
  const bot = await startDelegating({}, { start: false });
  const at = Object.fromEntries(list.map(({ id }) => [id, bot.discord.addChannel({ name: id })]));
  const channels = Object.fromEntries(list.map(({ id }) => [at[id], { agentId: id, tools: channelRules }]));
  const restartWith = async (rules) => {
    bot.configure({
      tools: rules,
      agents: { list },
      channels: { discord: { guilds: { [bot.discord.guildId]: { channels } } } },
    });
    await bot.restart();
  };
  await restartWith(tools);
  const keyOf = (id, channelId = at[id]) => `agent:${id}:discord:channel:${channelId}`;
  return Object.assign(bot, { at, keyOf, restartWith });
}

test("profiles, alsoAllow and allow decide what the model is offered", async () => {
  const bot = await startAgents([
    { id: "coding" },
    { id: "minimal", tools: { profile: "minimal" } },
    { id: "messaging", tools: { profile: "messaging", alsoAllow: ["group:web"] } },
    { id: "full", tools: { profile: "full" } },
    { id: "picky", tools: { allow: ["Group:FS", "browser", "message"], deny: ["*_PATCH", "cron"] } },
  ]);
  const offered = async (channelId) => (await bot.give(channelId).request()).tools;
  expect(await offered(bot.at.coding)).toEqual(
    TOOL_NAMES.filter((name) => name !== "message" && name !== "screenshot"),
  );
  expect(await offered(bot.at.minimal)).toEqual(["session_status"]);
  expect(await offered(bot.at.messaging)).toEqual([
    "web_fetch",
    "message",
    "ask_user",
    "sessions_send",
    "sessions_list",
    "sessions_history",
    "session_status",
  ]);
  expect(await offered(bot.at.full)).toEqual(TOOL_NAMES);
  expect(await offered(bot.at.picky)).toEqual(["read", "write", "edit"]);
  expect(await offered(await bot.spawn("x", {}, { at: bot.at.minimal }))).toEqual(["message"]);
  expect(await bot.run(bot.at.minimal, "tools")).toContain('`agents.list.minimal.tools.profile "minimal"`: `read`');
});

test("each step narrows, holds at the call, follows a spawn, and is named by /tools", async () => {
  const bot = await startAgents(
    [{ id: "main", sandbox: { mode: "all" }, tools: { deny: ["edit"] }, subagents: { maxSpawnDepth: 2 } }],
    {
      deny: ["web_fetch"],
      byProvider: { local: { deny: ["memory_get"] }, other: { deny: ["read"] } },
      sandbox: { tools: { deny: ["group:runtime"] } },
      subagents: { tools: { allow: ["read", "write", "group:sessions"] } },
    },
    { deny: ["write"] },
  );
  const leaf = bot.job(call("write", { path: "made", content: "" }), "Refused.");
  const thread = await bot.spawn(bot.job(spawnAndYield({ task: leaf.name }), "Over.").name, {}, { at: bot.at.main });
  const channelRule = `channels.discord.guilds.${bot.discord.guildId}.channels.${bot.at.main}.tools.deny`;
  expect(await leaf.results()).toEqual([`write is not allowed in this session: ${channelRule} removes it.`]);
  expect(leaf.requests[0].tools).toEqual(["read"]);
  expect(existsSync(join(bot.workspace, "made"))).toBe(false);

  const [has, ...removed] = (await bot.run(thread, "tools")).replaceAll("`", "").split("\n");
  expect(has).toMatch(/has: read, sessions_spawn, sessions_yield, subagents, sessions_list, sessions_history$/);
  expect(removed.map((line) => line.replace("- Removed by ", ""))).toEqual([
    `${channelRule}: write`,
    "agents.list.main.tools.deny: edit",
    "tools.subagents.tools.allow: apply_patch, message, ask_user",
    "tools.sandbox.tools.deny: exec, process",
    "tools.deny: web_fetch",
    "tools.byProvider.local.deny: memory_get",
    "depth (only a channel's or a DM's session has it): sessions_send, session_status",
    'tools.profile "coding": screenshot',
  ]);
});

test("visibility decides what can be listed, read and written to", async () => {
  const bot = await startAgents([{ id: "main" }, { id: "other" }, { id: "boxed", sandbox: { mode: "all" } }]);
  const child = bot.job(call("read", { path: "." }), "The child's answer.");
  const boss = bot.give(bot.at.main, spawnAndYield({ task: child.name }));
  await boss.heard();
  await Promise.all([bot.general, bot.at.other].map((channelId) => bot.use(channelId, ["session_status"])));
  const keys = {
    child: JSON.parse((await boss.results())[0]).childSessionKey,
    sibling: bot.keyOf("main", bot.general),
    other: bot.keyOf("other"),
  };

  const [brief, whole] = await bot.use(
    bot.at.main,
    ["sessions_history", { sessionKey: keys.child, limit: 1 }],
    ["sessions_history", { sessionKey: keys.child, includeTools: true }],
  );
  expect(brief).toBe("assistant: The child's answer.");
  expect(whole).toContain("tool: read gave: (empty folder)");

  const seenFrom = async (channelId) => {
    const reads = Object.values(keys).map((sessionKey) => ["sessions_history", { sessionKey }]);
    const [list, ...histories] = await bot.use(channelId, ["sessions_list"], ...reads);
    const listed = Object.keys(keys).filter((name) => list.includes(keys[name]));
    expect(Object.keys(keys).filter((_, index) => !histories[index].includes("out of reach"))).toEqual(listed);
    return listed;
  };
  expect(await seenFrom(bot.at.main)).toEqual(["child"]);
  expect(await bot.use(bot.at.main, ["sessions_send", { sessionKey: keys.sibling, message: "hi" }])).toEqual([
    'That session is out of reach: tools.sessions.visibility is "tree".',
  ]);
  for (const [visibility, agentToAgent, expected] of [
    ["self", {}, []],
    ["agent", { enabled: true }, ["child", "sibling"]],
    ["all", {}, ["child", "sibling"]],
    ["all", { enabled: true, allow: ["main"] }, ["child", "sibling"]],
    ["all", { enabled: true }, ["child", "sibling", "other"]],
  ]) {
    await bot.restartWith({ sessions: { visibility }, agentToAgent });
    expect(await seenFrom(bot.at.main)).toEqual(expected);
  }
  expect(await seenFrom(bot.at.boxed)).toEqual([]);
});

test("sessions_send gives an answer once, waits only so long, and ends a loop", async () => {
  const bot = await startAgents([{ id: "a" }, { id: "b" }], {
    sessions: { visibility: "all" },
    agentToAgent: { enabled: true },
  });
  await bot.use(bot.at.b, ["session_status"]);
  const send = (id, message, timeoutSeconds) => ({ sessionKey: bot.keyOf(id), message, timeoutSeconds });
  expect(
    await bot.use(bot.at.a, ["sessions_send", send("b", bot.job("Pong.").name)], ["sessions_send", send("a", "me")]),
  ).toEqual([expect.stringContaining("Result:\nPong."), "That is your own session."]);

  const late = gate();
  const asker = bot.give(bot.at.a, call("sessions_send", send("b", bot.job(after(late, "Late.")).name, 0.01)));
  expect(await asker.results()).toEqual([expect.stringContaining("not yet answered")]);
  late.open();
  expect(await asker.heard()).toEqual([expect.stringContaining("Result:\nLate.")]);

  let sent = 0;
  bot.model.script = ({ last, prompt }) => {
    if (last.role === "tool") return last.text.includes("the limit") ? "I give up." : "NO_REPLY";
    if (prompt.startsWith("[Announce]")) return "NO_REPLY";
    return call("sessions_send", send(sent++ % 2 ? "a" : "b", "your turn", 0));
  };
  bot.owner.say(bot.at.a, `${bot.mention} start`);
  await bot.shows(bot.at.a, "I give up.");
  await eventually(async () => !/^-# (running|queued)/m.test(await bot.run(bot.at.b, "tasks")));
  expect(sent).toBe(7);
});
