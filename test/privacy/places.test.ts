import { expect, test } from "vitest";
import { startWatched } from "../reliability/helpers.ts";
import { call, eventually, gate } from "../support/bot.ts";
import { createRepository } from "../workspace/fixture.ts";

/** The agent calls the tool that a message names, as in `use read {"path":"a"}`, and repeats the result. */
async function startWithAnn(config = {}) {
  const bot = await startWatched({
    start: false,
    script({ last }) {
      const [, tool, input] = /use (\w+) (\{.*\})/.exec(last.text) ?? [];
      if (last.role === "tool") return `Result: ${last.text}`;
      return tool ? call(tool, JSON.parse(input)) : "Heard.";
    },
  });
  const ann = bot.discord.addPerson("ann");
  bot.configure({ channels: { discord: { allowFrom: [ann.id] } }, ...config });
  await bot.start();
  async function use(person, at, tool, input) {
    const before = bot.model.requests.length;
    await person.say(at, `${bot.mention} use ${tool} ${JSON.stringify(input)}`);
    await bot.discord.waitFor(() => bot.model.requests.length >= before + 2);
    await bot.idle();
    return bot.model.requests.at(-1).last.text;
  }
  const annRuns = async (name, options) => (await ann.command(bot.general, name, options)).content;
  return { bot, ann, use, annRuns };
}

test("what is allowed, spent and attached in a DM stays there", async () => {
  const { bot, ann, use, annRuns } = await startWithAnn();
  const dm = bot.owner.dm();
  const command = { command: "echo layoffs" };
  bot.owner.say(dm, `use exec ${JSON.stringify(command)}`);
  await bot.owner.click(await bot.shows(dm, /^✋/), "Always allow");
  await bot.shows(dm, "Result:");
  expect(await use(bot.owner, dm, "exec", command)).toContain("layoffs");
  expect(await bot.run(dm, "rules list")).toContain("layoffs");
  expect(await annRuns("rules list")).toContain("No rules here");
  expect(await bot.run(dm, "usage")).toContain(`<@${bot.owner.id}>`);
  expect(await annRuns("usage")).not.toContain("<@");
  expect(await annRuns("usage")).not.toMatch(/\d{4}-\d\d-\d\d/);

  bot.owner.say(dm, "keep this", { files: [{ name: "pay.txt", data: "salaries" }] });
  await bot.shows(dm, "Heard.");
  const [, path] = /File saved at (\S+)\]/.exec(bot.model.requests.at(-1).last.text);
  expect(await use(bot.owner, dm, "read", { path })).toContain("salaries");
  expect(await use(ann, bot.general, "read", { path })).toContain("outside the workspace");
  expect(await use(ann, bot.general, "read", { path: ".openclaw/files" })).toContain("does not exist");

  // A rule that nobody here can see or remove must not hold here.
  ann.say(bot.general, `${bot.mention} use exec ${JSON.stringify(command)}`);
  await bot.shows(bot.general, /^✋/);
});

test("what a session hears after /focus into a private thread stays there", async () => {
  const { bot, ann, use, annRuns } = await startWithAnn({ tools: { sessions: { visibility: "all" } } });
  await bot.spawned("public words", { label: "lead" });
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  expect(await annRuns("search", { query: "public" })).toContain("lead");
  const [key] = /agent:\S+:subagent:[\w-]+/.exec(await use(ann, bot.general, "sessions_list", {}));
  await bot.run(hideout, "focus", { target: "lead" });
  await use(bot.owner, hideout, "write", { path: "layoffs.txt", content: "layoffs" });
  await bot.spawned("carry on", { label: "fork", context: "fork" }, { at: hideout });
  expect(await annRuns("subagents log", { target: `<#${hideout}>` })).toContain("No session within");
  await bot.run(hideout, "unfocus");

  expect(await bot.run(hideout, "search", { query: "layoffs" })).toContain("lead");
  expect(await bot.run(hideout, "subagents log", { target: "lead" })).toContain("layoffs");
  expect(await bot.run(hideout, "audit")).toContain("fork");
  expect(await annRuns("search", { query: "layoffs" })).not.toMatch(/lead|fork/);
  expect(await annRuns("subagents log", { target: key })).toContain("No session within");
  for (const name of ["tasks", "usage", "subagents list"]) expect(await annRuns(name)).not.toMatch(/lead|fork/);
  expect(await annRuns("audit")).not.toMatch(/layoffs|fork/);
  expect(await use(ann, bot.general, "sessions_list", {})).not.toContain("subagent:");
  expect(await use(ann, bot.general, "sessions_history", { sessionKey: key })).toContain("private thread");
  expect(await bot.run(bot.general, "focus", { target: "lead" })).toContain("That session is private");
});

test("a parent in the open hears nothing more of a child that moves", async () => {
  const { bot, ann, use } = await startWithAnn();
  const task = `use exec ${JSON.stringify({ command: "echo layoffs | tr a-z A-Z" })}`;
  await ann.say(bot.general, `${bot.mention} use sessions_spawn ${JSON.stringify({ task, label: "kid" })}`);
  const approval = await bot.shows(bot.general, /^✋/);
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  await ann.command(hideout, "focus", { target: "kid" });
  await bot.owner.click(approval, "Allow once");
  await bot.discord.waitFor(() => bot.model.requests.some(({ last }) => last.text.includes("[Announce]")));
  await bot.idle();
  const { text } = bot.model.requests.find(({ last }) => last.text.includes("[Announce]")).last;
  expect(text).toContain("where its result stays");
  expect(text).not.toContain("LAYOFFS");
  expect(await use(ann, bot.general, "subagents", { action: "list" })).toContain("no children");
  expect(await bot.run(bot.general, "usage")).not.toContain("with its sub-agents");
});

test("a file sent to a moved session is out of reach for one that shares its worktree", async () => {
  const { bot, ann, use } = await startWithAnn();
  createRepository(bot.workspace);
  const thread = await bot.spawned("work", { label: "lead", worktree: true });
  const beside = await bot.spawned("help", {}, { at: thread, by: ann });
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  await bot.run(hideout, "focus", { target: "lead" });
  bot.owner.say(hideout, "keep this", { files: [{ name: "pay.txt", data: "salaries" }] });
  await bot.shows(hideout, "Heard.");
  const [, path] = /File saved at (\S+)\]/.exec(bot.model.requests.at(-1).last.text);
  expect(await use(bot.owner, hideout, "read", { path })).toContain("salaries");
  expect(await use(ann, beside, "read", { path })).toContain("outside the workspace");
});

test("what is steered in after a move does not join a turn that still speaks in public", async () => {
  const held = gate();
  const bot = await startWatched({
    async script({ last, raw }) {
      if (last.text.includes("slow job")) return held.opened.then(() => call("read", { path: "nothing" }));
      return raw.includes("layoffs") ? "About the layoffs." : "Heard.";
    },
  });
  const thread = await bot.spawned("work", { label: "lead" });
  bot.owner.say(thread, "slow job");
  await eventually(() => bot.model.requests.length === 2);
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  await bot.run(hideout, "focus", { target: "lead" });
  await bot.run(hideout, "subagents steer", { message: "mind the layoffs" });
  await eventually(async () => JSON.stringify(await bot.database.sql("SELECT value FROM mail")).includes("layoffs"));
  held.open();
  expect((await bot.shows(thread, /^(Heard|About)/, 2)).content).toMatch(/^Heard/);
  await bot.shows(hideout, "About the layoffs.");
});
