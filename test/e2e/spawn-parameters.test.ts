import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../src/base/clock.ts";
import { call, eventually, gate, hang } from "../support/bot.ts";
import { SCRIPTED_AGENT } from "./acp-bot.ts";
import { after, calls, filesHolding, spawnAndYield, startDelegating, subagents } from "./delegation-bot.ts";

const acp = { defaultAgent: "mine", agents: { mine: { command: process.execPath, args: [SCRIPTED_AGENT] } } };
const withAttachments = (limits = {}) => ({ tools: { sessions_spawn: { attachments: { enabled: true, ...limits } } } });

/** Each row holds parameters, and what their refusal must say. */
async function expectRefusals(bot, channelId, rows) {
  const results = await bot.use(channelId, ...rows.map(([input]) => ["sessions_spawn", { task: "x", ...input }]));
  expect(results).toEqual(rows.map(([, words]) => expect.stringContaining(words)));
}

test("each refusal names its rule, and leaves nothing behind", async () => {
  const bot = await startDelegating({ acp, agents: { list: [{ id: "main" }, { id: "other" }] } });
  symlinkSync(bot.folder, join(bot.workspace, "way-out"));
  const attachments = [{ name: "a.txt", content: "a" }];
  await expectRefusals(bot, bot.general, [
    ...["target", "channel", "to", "threadId", "replyTo", "transport"].map((name) => [{ [name]: "1" }, `at ${name}`]),
    [{ task: " " }, "at task"],
    [{ taskName: "Not-A-Handle" }, "at taskName"],
    [{ thinking: "deeply" }, "at thinking"],
    [{ runTimeoutSeconds: -1 }, "at runTimeoutSeconds"],
    [{ model: "nowhere/m" }, "nowhere"],
    [{ agentId: "nobody" }, "There is no agent `nobody`"],
    [{ agentId: "other" }, "allowAgents"],
    [{ mode: "session" }, "needs a thread"],
    [{ thread: true, cleanup: "delete" }, "cannot go with the mode `session`"],
    [{ sandbox: "require" }, "needs a sandboxed agent"],
    [{ cwd: ".." }, "workspace:"],
    [{ cwd: "way-out" }, "workspace:"],
    [{ resumeSessionId: "1" }, "only for `runtime: acp`"],
    [{ streamTo: "parent" }, "only for `runtime: acp`"],
    [{ attachments }, "attachments.enabled"],
    [{ runtime: "acp", attachments }, "ACP agents take no `attachments`"],
    [{ runtime: "acp", sandbox: "require" }, "outside the sandbox"],
  ]);
  expect(await bot.run(bot.general, "tasks")).toContain("No tasks");
  expect(await bot.run(bot.general, "subagents list")).toContain("No sessions");
  expect(bot.discord.threads()).toEqual([]);
  expect(readdirSync(bot.workspace)).toEqual(["way-out"]);
});

test("an agent's own settings bound what it may spawn, for the commands too", async () => {
  const bot = await startDelegating({}, { start: false });
  const list = [
    { id: "main", subagents: { requireAgentId: true, maxChildrenPerAgent: 1 } },
    { id: "boxed", sandbox: { mode: "all" }, subagents: { allowAgents: ["*"] } },
    { id: "reader", tools: { deny: ["write"] } },
    { id: "alone", tools: { deny: ["group:sessions"] } },
  ];
  const at = Object.fromEntries(list.map(({ id }) => [id, bot.discord.addChannel({ name: id })]));
  const channels = Object.fromEntries(list.map(({ id }) => [at[id], { agentId: id }]));
  const discord = { guilds: { [bot.discord.guildId]: { channels } }, threadBindings: { spawnSessions: false } };
  bot.configure({ acp, agents: { list }, channels: { discord } });
  await bot.start();

  await expectRefusals(bot, at.boxed, [
    [{ agentId: "main" }, "cannot spawn one that is not"],
    [{ runtime: "acp", resumeSessionId: "1" }, "A confined agent cannot"],
    [{ thread: true }, "spawnSessions` is false"],
    [{ sandbox: "require" }, "accepted"],
  ]);
  await expectRefusals(bot, at.reader, [[{ runtime: "acp" }, "removes `write`"]]);
  expect(await bot.run(at.alone, "subagents spawn", { task: "x", thread: false })).toContain("alone.tools.deny");
  expect(await bot.run(at.alone, "acp spawn", { task: "x", thread: false })).toContain("alone.tools.deny");
  await expectRefusals(bot, at.main, [
    [{}, "requireAgentId"],
    [{ agentId: "main", task: bot.job(hang).name }, "accepted"],
    [{ agentId: "main" }, "maxChildrenPerAgent"],
  ]);
  const [, again] = await bot.use(
    at.main,
    ["subagents", { action: "kill", target: "last" }],
    ["sessions_spawn", { task: "x", agentId: "main" }],
  );
  expect(again).toContain("accepted");
});

test("a child's model, thinking, folder and prompt follow its parameters, then the settings, then its caller", async () => {
  const bot = await startDelegating(({ folder }) => ({
    agents: {
      list: [
        { id: "main", subagents: { allowAgents: ["coder"], delegationMode: "prefer" } },
        { id: "coder", workspace: folder, subagents: { model: "local/m", thinking: "high", maxSpawnDepth: 2 } },
      ],
    },
  }));
  mkdirSync(join(bot.workspace, "api"));
  await bot.run(bot.general, "session model", { value: "local/other" });
  const [plain, chosen, coder] = [bot.job("a"), bot.job("b"), bot.job("c")];
  const boss = bot.give(
    bot.general,
    spawnAndYield(
      { task: plain.name, label: null },
      { task: chosen.name, model: "local/m", thinking: "fast", cwd: "api", attachAs: { mountPath: "/x" } },
      { task: coder.name, agentId: "Coder" },
    ),
  );
  expect((await boss.heard(3)).join()).toContain("Session: agent:coder:subagent:");
  const seen = [plain, chosen, coder].map(({ requests: [{ model, body, system }] }) => [
    model,
    body.reasoning_effort,
    /workspace is (\S+)\./.exec(system)[1],
  ]);
  expect(seen).toEqual([
    ["other", undefined, bot.workspace],
    ["m", "low", join(bot.workspace, "api")],
    ["m", "high", bot.folder],
  ]);
  expect(boss.requests[0].system).toContain("Prefer to delegate");
  expect(coder.requests[0].system).toContain("you can start sub-agents");
  expect(plain.requests[0].system).not.toMatch(/sessions_spawn|job-/);
});

test("thread, mode, context and cleanup", async () => {
  const bot = await startDelegating();
  const [bound, once, forked] = [bot.job("Bound."), bot.job("Once."), bot.job("Forked.")];
  const boss = bot.give(
    bot.general,
    spawnAndYield(
      { task: bound.name, thread: true },
      { task: once.name, thread: true, mode: "run", context: "isolated" },
      { task: forked.name, context: "fork", cleanup: "delete" },
    ),
  );
  await boss.heard(3);
  expect(once.requests[0].messages).toHaveLength(1);
  for (const { requests } of [bound, forked]) {
    const [{ messages, body }] = requests;
    expect(messages[0].text).toContain(boss.name);
    const made = body.messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    expect(body.messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(made);
    expect(made).toHaveLength(4);
  }

  const listShows = (...patterns) =>
    eventually(async () => {
      const list = await bot.run(bot.general, "subagents list");
      for (const pattern of patterns) expect(list).toMatch(pattern);
    });
  const row = ({ name }, rest) => new RegExp(`${name}\\W* · ${rest}$`, "m");
  await listShows(
    row(bound, "idle .* <#\\d+>"),
    row(once, "idle \\(success\\)"),
    row(forked, "archived \\(success\\)"),
  );
  expect(await bot.run(bot.general, "subagents log", { target: forked.name })).toContain("Forked.");
  bot.clock.advance(HOUR);
  await listShows(row(bound, "idle .* <#\\d+>"), row(once, "archived \\(success\\)"));
});

test("an agent spawns a coding agent, and gets its announce", async () => {
  const bot = await startDelegating({ acp });
  const boss = bot.give(bot.general, spawnAndYield({ task: "hello", runtime: "acp" }));
  expect((await boss.heard())[0]).toMatch(/Session: agent:mine:acp:.*Status: success\nResult:\n.*hello/s);
});

test("attachments reach the child's folder, and neither the data folder nor the logs", async () => {
  const bot = await startDelegating(withAttachments({ maxFiles: 2, maxFileBytes: 40, maxTotalBytes: 60 }));
  const secret = "the-content-of-the-file";
  const encoded = Buffer.from(secret).toString("base64");
  const text = { name: "a.txt", content: secret };
  const binary = { name: "b.bin", content: encoded, encoding: "base64", mimeType: "application/x-b" };
  const root = join(bot.workspace, ".openclaw/attachments");
  await expectRefusals(bot, bot.general, [
    [{ attachments: [text, binary, text] }, "maxFiles"],
    [{ attachments: [{ ...text, content: secret.repeat(2) }] }, "maxFileBytes"],
    [{ attachments: ["a", "b"].map((name) => ({ name, content: secret.padEnd(35) })) }, "maxTotalBytes"],
    [{ attachments: [text, { ...binary, content: encoded.slice(0, -1) }] }, "not valid base64"],
    [{ attachments: [{ ...text, name: "../a.txt" }] }, "not a path"],
    [{ attachments: [{ ...text, name: ".manifest.json" }] }, "manifest"],
    [{ attachments: [text, text] }, "duplicate"],
    [{ attachments: JSON.stringify([text]) }, "Bad arguments"],
    [{ attachments: [text], to: "elsewhere" }, "Refused"],
  ]);
  const cutOff = JSON.stringify({ task: "x", attachments: [text] }).slice(0, -2);
  expect(await bot.use(bot.general, ["sessions_spawn", cutOff], ["spawn", { attachments: [text] }])).toEqual([
    expect.stringContaining("not a valid JSON"),
    expect.stringContaining("There is no tool"),
  ]);
  expect(existsSync(root)).toBe(false);

  const done = gate();
  const child = bot.job(after(done, "Seen."));
  const boss = bot.give(
    bot.general,
    call(" Sessions_Spawn ", { task: child.name, attachments: [text, binary] }),
    "On it.",
  );
  const { attachments: receipt } = JSON.parse((await boss.results())[0]);
  const sha256 = createHash("sha256").update(secret).digest("hex");
  expect(receipt).toMatchObject({ count: 2, totalBytes: 2 * secret.length, files: [{ sha256 }, { sha256 }] });
  expect((await child.request()).prompt).toContain(receipt.relDir);
  const folder = join(bot.workspace, receipt.relDir);
  expect(filesHolding(bot.folder, secret).toSorted()).toEqual([join(folder, "a.txt"), join(folder, "b.bin")]);
  expect(JSON.parse(readFileSync(join(folder, ".manifest.json"), "utf8"))).toEqual(receipt);
  expect([".", "a.txt", ".manifest.json"].map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([
    0o700, 0o600, 0o600,
  ]);
  const stored = boss.requests[1].body.messages.findLast(({ tool_calls }) => tool_calls).tool_calls[0].function;
  expect(stored.name).toBe("Sessions_Spawn");
  expect(JSON.parse(stored.arguments)).toEqual({
    task: child.name,
    attachments: [text, binary].map((file) => ({ ...file, content: "__OPENCLAW_REDACTED__" })),
  });

  done.open();
  await boss.heard();
  expect(readdirSync(root)).toEqual([]);
  await bot.stop();
  expect(filesHolding(bot.dataDir, "__OPENCLAW_REDACTED__")).not.toEqual([]);
  for (const content of [secret, encoded.slice(0, -1)]) {
    expect(filesHolding(bot.dataDir, content)).toEqual([]);
    expect(JSON.stringify([bot.logs, bot.texts(bot.general), bot.model.requests])).not.toContain(content);
  }
});

test("a redacted call is never run from the store", async () => {
  const bot = await startDelegating(withAttachments());
  const spawn = ["sessions_spawn", { task: "x", attachments: [{ name: "a.txt", content: "a" }] }];
  const boss = bot.give(bot.general, calls(["exec", { command: "true" }], spawn));
  const question = await bot.shows(bot.general, /^✋.*true/s);
  await bot.restart();
  await bot.owner.click(question, "Allow once");
  expect(await boss.results()).toEqual(["(no output)", expect.stringContaining("attachments are never stored")]);
  await bot.tasksAre();
});

test.each([
  { retainOnSessionKeep: false, afterRun: ["session"], afterArchive: [] },
  { retainOnSessionKeep: true, afterRun: ["keep", "session"], afterArchive: ["keep", "session"] },
])("attachments last as cleanup and mode say (retain: $retainOnSessionKeep)", async (row) => {
  const bot = await startDelegating({
    ...withAttachments({ retainOnSessionKeep: row.retainOnSessionKeep }),
    ...subagents({ archiveAfterMinutes: 1 }),
  });
  const spawn = (name, rest) => ["sessions_spawn", { task: name, attachments: [{ name, content: "kept?" }], ...rest }];
  const left = () => filesHolding(bot.workspace, "kept?").map((file) => file.split("/").at(-1));
  const isolatedThread = { thread: true, context: "isolated" };
  const spawns = calls(spawn("keep"), spawn("delete", { cleanup: "delete" }), spawn("session", isolatedThread));
  await bot.give(bot.general, spawns).heard(3);
  expect(left().toSorted()).toEqual(row.afterRun);

  await bot.run(bot.discord.threads()[0].id, "unfocus");
  bot.clock.advance(MINUTE);
  await eventually(async () => (await bot.run(bot.general, "subagents list")).match(/archived/g)?.length === 3);
  expect(left().toSorted()).toEqual(row.afterArchive);
});
