import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { SCRIPTED_AGENT, startAcpBot } from "./acp-bot.ts";

const ASKING = /^✋ <@/;

test("a command is shown, and runs only once it is allowed", async () => {
  const { bot, said, spawn, exchange, calls } = await startAcpBot();
  const made = (name: string): boolean => existsSync(join(bot.workspace, name));
  const thread = await spawn("[[say I will make it]] [[run touch one]]");
  const first = await bot.shows(thread, ASKING);
  expect(first.content).toContain("**Run a command**\n```sh\ntouch one\n```");
  expect(first.pinged).toEqual([bot.owner.id]);
  expect(said(thread)[0]).toBe("I will make it");
  expect(made("one")).toBe(false);
  await bot.owner.click(first, "Allow once");
  await bot.shows(thread, "**success**");
  expect(made("one")).toBe(true);

  await bot.owner.click(await exchange(thread, "[[run touch two]]", /^✋ <@.*touch two/s), "Deny");
  await bot.shows(thread, /Not allowed: no\n-#/);
  expect(made("two")).toBe(false);

  const third = await exchange(thread, "[[run echo three]] [[run echo four]]", /^✋ <@.*echo three/s);
  await bot.owner.click(third, "Allow for this session");
  await bot.shows(thread, "Ran: four");
  expect(calls("permission").map(({ params }) => params.optionId)).toEqual(["yes", "no", "yes", "yes"]);
});

test("where an agent would save a rule for good, Bobbin keeps the session's allowance itself", async () => {
  const { bot, home, spawn, exchange, calls, configure } = await startAcpBot();
  const claude = { command: process.execPath, args: [SCRIPTED_AGENT], env: { SCRIPTED_HOME: home } };
  configure({ acp: { agents: { claude } } });
  await bot.restart();
  const thread = await spawn("[[run echo one]]", { agent: "claude" });
  await bot.owner.click(await bot.shows(thread, ASKING), "Allow for this session");
  await bot.shows(thread, "**success**");
  await bot.restart();
  await exchange(thread, "[[run echo two]]", /Ran: two\n-#/);
  expect(calls("permission").map(({ params }) => params.optionId)).toEqual(["yes", "yes"]);

  await bot.run(thread, "session reset");
  await exchange(thread, "[[run echo three]]", /^✋ <@.*echo three/s);
});

test("an edit is shown as a diff, and a long one comes whole as a file", async () => {
  const { bot, spawn, exchange } = await startAcpBot();
  const file = join(bot.workspace, "a.txt");
  writeFileSync(file, "old\n");
  const thread = await spawn("[[edit a.txt new]]");
  const short = await bot.shows(thread, ASKING);
  expect(short.content).toMatch(/Change a file\*\*\n```diff\na\.txt\n@@.*\n-old\n\+new\n/);
  await bot.owner.click(short, "Allow once");
  await bot.shows(thread, "**success**");
  expect(readFileSync(file, "utf8")).toBe("new\n");

  writeFileSync(file, Array.from({ length: 3000 }, (_, line) => `line ${line}\n`).join(""));
  const long = await exchange(thread, "[[edit a.txt short]]", /^✋ <@.*line 0/s);
  expect(long.files[0]?.data.toString()).toMatch(/-line 0\n.*-line 2999\n.*\+short\n/s);
});

test("a request lapses when it is withdrawn or stopped, and is denied after 30 minutes", async () => {
  const { bot, spawn, exchange, called, open } = await startAcpBot();
  const thread = await spawn("[[withdraw asked]]");
  await bot.shows(thread, /^✋.*Never mind/s);
  open("asked");
  await bot.shows(thread, "**success**");
  await bot.shows(thread, /Never mind.*has lapsed/s);

  await exchange(thread, "[[run echo late]]", /^✋ <@.*echo late/s);
  bot.clock.advance(30 * MINUTE);
  await bot.shows(thread, /Not allowed: no\n-#/);

  await exchange(thread, "[[run echo stopped]]", /^✋ <@.*echo stopped/s);
  await bot.run(thread, "acp cancel");
  await bot.shows(thread, /echo stopped.*has lapsed/s);
  expect((await called("permission", 3)).params).toEqual({ outcome: "cancelled" });
});

test("only an approver answers, or chooses a mode that asks less", async () => {
  const { bot, exchange, configure } = await startAcpBot();
  const ada = bot.discord.addPerson("ada");
  configure({ config: { channels: { discord: { allowFrom: [ada.id], approvers: [bot.owner.id] } } } });
  await bot.restart();
  const thread = await bot.spawn("[[run echo hi]]", {}, { command: "acp spawn", by: ada });
  const approval = await bot.shows(thread, ASKING);
  expect((await ada.clickForReply(approval, "Allow once")).content).toContain("Only an approver");
  // A mode can be chosen while a turn waits.
  expect((await ada.command(thread, "acp mode", { value: "auto" })).content).toContain("asks less");
  expect((await ada.command(thread, "acp mode", { value: "Plan" })).content).toContain("**PLAN**");
  await bot.owner.click(approval, "Deny");
  await bot.shows(thread, "**success**");

  expect(await bot.run(thread, "acp mode", { value: "auto" })).toContain("**AUTO**");
  await bot.restart();
  await exchange(thread, "[[run echo unasked]]", "Ran: unasked");
});

test.each([[[]], [["--legacy", "--load-only"]]])("the agent is kept in a mode that asks %j", async (flags) => {
  const { bot, spawned, exchange } = await startAcpBot({ flags });
  const thread = await spawned("[[status]]");
  await bot.shows(thread, "mode=default");
  await bot.restart();
  await exchange(thread, "[[status]]", /mode=default.*\n-#/);

  await exchange(thread, "[[mode auto]]", "mode `auto`, which asks less, and was put back");
  await exchange(thread, "[[run echo hi]]", ASKING);
});

test("approve-reads asks only for the rest", async () => {
  const { bot, spawn } = await startAcpBot({ acp: { permissionMode: "approve-reads" } });
  const thread = await spawn("[[read a.txt]] [[run echo hi]]");
  expect((await bot.shows(thread, ASKING)).content).toContain("echo hi");
  expect(bot.texts(thread)).toContain("Read a.txt");
});

test("approve-all asks nobody", async () => {
  const { said, spawned } = await startAcpBot({ acp: { permissionMode: "approve-all" } });
  const thread = await spawned("[[mode default]] [[run echo hi]]");
  expect(said(thread)).toEqual(["Ran: hi"]);
});

test("deny-all denies, and tells the thread", async () => {
  const { bot, said, spawned } = await startAcpBot({ acp: { permissionMode: "deny-all" } });
  const thread = await spawned("[[run touch one]]");
  expect(said(thread)).toEqual(["Denied `touch one`, because `acp.permissionMode` is `deny-all`.", "Not allowed: no"]);
  expect(existsSync(join(bot.workspace, "one"))).toBe(false);
});

test("opencode is told to ask, except where the operator has spoken", async () => {
  const env = { OPENCODE_CONFIG_CONTENT: '{"permission":{"webfetch":"deny"}}', OPENCODE_PERMISSION: '{"edit":"deny"}' };
  const opencode = { command: process.execPath, args: [SCRIPTED_AGENT], env };
  const { said, spawned } = await startAcpBot({ acp: { agents: { opencode } } });
  const thread = await spawned("[[env OPENCODE_PERMISSION]]", { agent: "opencode" });
  expect(said(thread)).toEqual(['OPENCODE_PERMISSION={"bash":"ask","edit":"deny","task":"deny"}']);
});

test("the thread is warned where an agent offers no mode that is known to ask", async () => {
  const codex = { command: process.execPath, args: [SCRIPTED_AGENT] };
  const { bot, spawned } = await startAcpBot({ acp: { agents: { codex } } });
  const thread = await spawned("hello", { agent: "codex" });
  expect(bot.texts(thread)[1]).toContain("cannot tell whether `codex` asks before a command in its mode `auto`");
});

test("a question has buttons, and a long form is modals whose answers take the schema's types", async () => {
  const { bot, spawn, exchange, called } = await startAcpBot();
  const thread = await spawn("[[ask]]");
  await bot.owner.click(await bot.shows(thread, "Which colour?"), "blue");
  await bot.shows(thread, "**success**");
  expect((await called("elicitation")).params).toEqual({ action: "accept", content: { colour: "blue" } });

  const fill = async (wanted: RegExp, fields: Record<string, string | string[]>): Promise<unknown> =>
    bot.owner.submitModal(await bot.owner.click(await bot.shows(thread, wanted), "Answer"), fields);
  const page = { Name: "Ada", Sure: "0", Colour: "0", Tags: ["0", "2"] };
  bot.owner.say(thread, "[[form]]");
  await fill(/^✋.*1 of 2/, { ...page, Age: "old" });
  await fill(/^✋.*needs a whole number/, { ...page, Age: " 36 " });
  await fill(/^✋.*2 of 2/, { Ratio: "0.5" });
  expect((await called("elicitation", 2)).params).toEqual({
    action: "accept",
    content: { name: "Ada", age: 36, sure: true, colour: "red", tags: ["a", "c"], ratio: 0.5 },
  });

  await bot.owner.click(await exchange(thread, "[[ask]]", /^✋.*Which colour/), "Decline");
  expect((await called("elicitation", 3)).params).toEqual({ action: "decline" });
});

test("an approver who may not prompt can loosen the mode, and do nothing else", async () => {
  const { bot, spawned, configure } = await startAcpBot();
  const [lead, stranger] = ["lead", "stranger"].map((name) => bot.discord.addPerson(name));
  configure({ config: { channels: { discord: { approvers: [lead.id] } } } });
  await bot.restart();
  const thread = await spawned("[[say Ready.]]");

  expect((await stranger.command(thread, "acp mode", { value: "plan" })).content).toContain("may not use this bot");
  expect(await stranger.autocomplete(thread, "acp mode", "value", "")).toEqual([]);
  expect((await lead.command(thread, "acp model")).content).toContain("may not use this bot");
  expect((await lead.command(thread, "acp mode", { value: "auto" })).content).toContain("mode is now");
});
