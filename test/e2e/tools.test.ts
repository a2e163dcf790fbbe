import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { call, eventually } from "../support/bot.ts";
import { spawnAndYield, startDelegating, subagents } from "./delegation-bot.ts";

const lacksBubblewrap = process.platform === "linux" && spawnSync("bwrap", ["--version"]).status !== 0;
const exec = (command) => call("exec", { command });
const holding = (...parts) => parts.map((part) => expect.stringContaining(part));

test("the workspace tools work in a thread", async () => {
  const bot = await startDelegating({
    tools: { exec: { ask: "off" } },
    agents: { defaults: { contextLimits: { memoryGetDefaultLines: 2, memoryGetMaxChars: 200 } } },
  });
  const thread = await bot.spawn(bot.job("Ready.").name);
  const patch = "*** Begin Patch\n*** Update File: memory/a.md\n@@\n-two\n+2\n*** End Patch";
  const results = await bot.use(
    thread,
    ["write", { path: "memory/a.md", content: `one\ntwo\n${"more\n".repeat(100)}` }],
    ["edit", { path: "memory/a.md", oldText: "one", newText: "1" }],
    ["apply_patch", { input: patch }],
    ["message", { text: "Here it is, @everyone", path: "memory/a.md" }],
    ["read", { path: "memory/a.md", offset: 2, limit: 1 }],
    ["memory_get", { path: "memory/a.md" }],
    ["memory_get", { path: "memory/a.md", lines: 100 }],
    ["exec", { command: "head -1 memory/a.md; echo token=$DISCORD_TOKEN" }],
    ["exec", { command: "cat", background: true }],
    ["process", { action: "list" }],
  );
  const [line, lines, most, output, , running] = results.slice(4);
  expect([line, lines, output]).toEqual(["2\n[More: offset=3]", "1\n2\n[More: from=3]", "1\ntoken="]);
  expect(most).toMatch(/^1\n2\n.{100,180}\[More: from=\d+\]$/s);
  expect(running).toContain("[running] cat");
  expect(await bot.shows(thread, "Here it is")).toMatchObject({
    attachments: [{ filename: "a.md" }],
    mention_everyone: false,
  });
});

test("bad input gives the model a short error, and the session goes on", async () => {
  const bot = await startDelegating({ tools: { exec: { ask: "off" }, deny: ["edit"] } });
  let visits = 0;
  const server = createServer((_, response) => response.end()).on("connection", () => visits++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  writeFileSync(join(bot.folder, "outside.txt"), "private");
  symlinkSync(bot.folder, join(bot.workspace, "link"));
  writeFileSync(join(bot.workspace, "binary"), Buffer.alloc(100));
  writeFileSync(join(bot.workspace, "huge"), "x".repeat(20_000_000));

  const rows = [
    ["read", '{"path": ', "not a valid JSON object"],
    ["read", "[1]", "not a valid JSON object"],
    ["read", { path: 7 }, "at path"],
    ["browser", {}, "There is no tool `browser`. Yours: read,"],
    [" EDIT ", { path: "a", oldText: "a", newText: "b" }, "tools.deny removes it"],
    ["read", { path: "../outside.txt" }, "outside the workspace"],
    ["read", { path: "link/outside.txt" }, "outside the workspace"],
    ["write", { path: "link/new.txt", content: "" }, "outside the workspace"],
    ["read", { path: "binary" }, "binary file"],
    ["web_fetch", { url: `http://127.0.0.1:${server.address().port}/` }, "public"],
  ];
  const errors = await bot.use(bot.general, ...rows);
  expect(errors).toEqual(holding(...rows.map((row) => row[2])));
  expect(errors.filter((error) => error.length > 300)).toEqual([]);
  expect(await bot.use(bot.general, [""])).toEqual(holding("There is no tool"));
  expect(visits).toBe(0);
  expect(existsSync(join(bot.folder, "new.txt"))).toBe(false);

  const endless = await bot.use(bot.general, ["read", { path: "huge" }], ["exec", { command: "yes" }]);
  expect(endless).toEqual(holding("[Line cut.", "ended after more than 16 MB of output"));
  expect(endless.filter((result) => result.length > 32_000)).toEqual([]);
});

test("exec asks first: once, deny, no answer, and for the session", async () => {
  const bot = await startDelegating();
  const made = (name) => existsSync(join(bot.workspace, name));
  const long = `touch e # ${"long ".repeat(500)}`;
  const job = bot.job(...["touch a", "touch b", "touch c", long, "touch f"].map(exec), "Over.");
  const thread = await bot.spawn(job.name);

  const first = await bot.shows(thread, /^✋.*touch a/s);
  expect(first.pinged).toEqual([bot.owner.id]);
  expect(made("a")).toBe(false);
  await bot.tasksAre("✋ waiting for a person");
  await bot.discord.addPerson("stranger").click(first, "Allow for this session");
  await bot.owner.click(first, "Allow once");
  await bot.shows(thread, `Allowed once by <@${bot.owner.id}>`);

  await bot.owner.click(await bot.shows(thread, /^✋.*touch b/s), "Deny");
  await bot.shows(thread, `Denied by <@${bot.owner.id}>`);
  await bot.shows(thread, /^✋.*touch c/s);
  bot.clock.advance(30 * MINUTE);
  await bot.shows(thread, "nobody answered in 30 minutes");

  const last = await bot.shows(thread, /^✋.*touch e/s);
  expect(last.attachments).toMatchObject([{ filename: "command.txt", size: long.length }]);
  await bot.owner.click(last, "Allow for this session");
  await bot.shows(thread, "**success**");
  expect([..."abcef"].filter(made)).toEqual(["a", "e", "f"]);
  expect([...(await job.results(2)), ...(await job.results(3))]).toEqual(holding("denied this", "Nobody answered"));

  await bot.run(thread, "session reset");
  bot.give(thread, exec("touch g"));
  await bot.shows(thread, /^✋.*touch g/s);
  expect(await bot.run(bot.general, "tasks")).toMatch(
    `<#${thread}>\n-# ✋ waiting for a person · conversation\n### Done\n<#${thread}>\n-# succeeded`,
  );
  await bot.run(thread, "stop");
  await bot.shows(thread, "This has lapsed");
  expect(made("g")).toBe(false);
});

test("a child with no thread asks in its ancestor's, holding no slot and with the clocks stopped", async () => {
  const bot = await startDelegating(subagents({ maxSpawnDepth: 2, maxConcurrent: 1, runTimeoutSeconds: 60 }));
  const [asker, sibling] = [bot.job(exec("echo ran"), "Asked."), bot.job("Meanwhile.")];
  const middle = bot.job(
    spawnAndYield({ task: asker.name, label: "asker" }, { task: sibling.name }),
    "NO_REPLY",
    "Over.",
  );
  const thread = await bot.spawn(middle.name);
  const question = await bot.shows(thread, /^✋.*echo ran.*Asked by asker/s);
  await middle.heard();
  await eventually(async () => (await bot.run(bot.general, "subagents list")).includes("waiting for sub-agents"));
  await bot.tasksAre("✋ waiting for a person", "running", "succeeded");
  expect(await bot.run(bot.general, "tasks")).toMatch(/^### Needs you\n\*\*asker\*\*\n-# ✋/);
  bot.clock.advance(10 * MINUTE);
  await bot.owner.click(question, "Allow once");
  await bot.shows(thread, "**success**");
  expect(await asker.results()).toEqual(["ran"]);
});

test("a sandboxed command runs unasked, and cannot read .env or the data folder", async ({ skip }) => {
  skip(lacksBubblewrap && process.env.CI !== "true", "bubblewrap is not installed");
  const bot = await startDelegating(({ folder }) => ({
    agents: { defaults: { workspace: folder, sandbox: { mode: "non-main" } } },
  }));
  writeFileSync(join(bot.folder, ".env"), "NOTE=words-in-the-env-file\n");
  const command = "cat .env; ls data; echo made > made.txt";
  const [output, read] = await bot.use(bot.general, ["exec", { command }], ["read", { path: ".env" }]);
  expect(readFileSync(join(bot.folder, "made.txt"), "utf8")).toBe("made\n");
  expect(output + read).not.toMatch(/words-in|sqlite|\.db/);

  const dm = bot.owner.dm();
  const unsandboxed = bot.give(dm, exec(command));
  await bot.owner.click(await bot.shows(dm, /^✋.*cat \.env/s), "Allow once");
  expect((await unsandboxed.results())[0]).toMatch(/words-in.*(sqlite|\.db)/s);
});

test.runIf(process.platform === "linux")(
  "without its sandbox a command does not run, though it was allowed",
  async () => {
    const config = { agents: { defaults: { sandbox: { mode: "all" } } }, tools: { exec: { ask: "always" } } };
    const bot = await startDelegating(config, { start: false });
    bot.env.PATH = join(bot.folder, "empty");
    mkdirSync(bot.env.PATH);
    await bot.start();
    const job = bot.give(bot.general, exec("echo > made"));
    await bot.owner.click(await bot.shows(bot.general, /^✋.*echo > made/s), "Allow once");
    expect(await job.results()).toEqual(holding("did not run: bwrap"));
    expect(existsSync(join(bot.workspace, "made"))).toBe(false);
  },
);
