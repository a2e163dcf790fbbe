import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startAcpBot } from "../e2e/acp-bot.ts";
import { call, startBot } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { createRepository } from "../workspace/fixture.ts";

const ASKING = /^✋ <@/;
const script = ({ messages }) => (messages.at(-1).role === "tool" ? "Done." : call("exec", { command: "echo hi" }));

async function allowAlways(bot, thread, by = bot.owner) {
  await by.click(await bot.shows(thread, ASKING), "Always allow");
  await bot.shows(thread, "Done.");
}

test("Always allow holds across sessions and restarts, until it is removed", async () => {
  const bot = await startBot({ script });
  const first = await bot.spawn("go");
  await allowAlways(bot, first);
  await bot.shows(first, "**success**");
  await bot.restart();
  await bot.spawned("again");

  const list = await bot.run(bot.general, "rules list");
  expect(list).toContain(`by <@${bot.owner.id}>`);
  const id = /`([\da-f]{8})`/.exec(list)[1];
  expect(await bot.run(bot.general, "rules remove", { id })).toContain("Removed the rule for `echo hi`");
  await bot.shows(await bot.spawn("once more"), ASKING);
});

test("rules answer a coding agent, and alwaysAsk wins over them and over a session's grant", async () => {
  const exec = { allow: ["echo"], alwaysAsk: ["echo risky"] };
  const { bot, spawned, exchange } = await startAcpBot({ config: { tools: { exec } } });
  const thread = await spawned("[[run echo one]]");
  await bot.owner.click(await exchange(thread, "[[run printf two]]", ASKING), "Allow for this session");
  await bot.shows(thread, /Ran: two\n-#/);
  await exchange(thread, "[[run printf three]]", /Ran: three\n-#/);
  const guarded = await exchange(thread, "[[run echo risky]]", /^✋ <@.*always asks/s);
  expect(JSON.stringify(guarded)).toContain("Allow once");
  expect(JSON.stringify(guarded)).not.toMatch(/Always allow|Allow for this session/);
});

test("a rule from a worktree holds in its repository and that one's other worktrees", async () => {
  const bot = await startBot({ script });
  createRepository(bot.workspace);
  await allowAlways(bot, await bot.spawn("go", { worktree: true }));
  await bot.spawned("another", { worktree: true });
  await bot.spawned("in the checkout");
});

test("a rule from a project's task holds for its other tasks, and not outside the project", async () => {
  const { bot, startTask } = await startProject({ script, project: { sandbox: false } });
  await allowAlways(bot, await startTask("go"));
  await bot.shows(await startTask("again"), "Done.");
  expect(await bot.run(bot.general, "rules list")).toContain("echo hi");
  await bot.shows(await bot.spawn("go", {}, { at: bot.discord.addChannel({ name: "other" }) }), ASKING);
});

test("people see only the rules within their reach, and approvers make one, and its owner removes it", async () => {
  const bot = await startBot({ script, start: false });
  const [ann, ben] = ["ann", "ben"].map((name) => bot.discord.addPerson(name));
  const [secret, workspace] = [bot.discord.addChannel({ name: "secret" }), join(bot.folder, "secret")];
  mkdirSync(workspace);
  const guilds = { [bot.discord.guildId]: { channels: { [bot.general]: {}, [secret]: { workspace } } } };
  bot.configure({ channels: { discord: { allowFrom: [ann.id, ben.id], approvers: [ann.id], guilds } } });
  await bot.start();
  const thread = await bot.spawn("go", {}, { at: secret, by: ben });
  expect((await ben.clickForReply(await bot.shows(thread, ASKING), "Always allow")).content).toContain(
    "Only an approver",
  );
  await allowAlways(bot, thread, ann);

  const reply = async (person, at, ...command) => (await person.command(at, ...command)).content;
  const id = /`([\da-f]{8})`/.exec(await reply(ann, secret, "rules list"))[1];
  expect(await reply(ann, bot.general, "rules list")).toContain("No rules here");
  expect(await ann.autocomplete(bot.general, "rules remove", "id", "")).toEqual([]);
  expect(await reply(ann, bot.general, "rules remove", { id })).toContain("There is no rule");
  expect(await reply(ben, bot.general, "rules list")).toContain("echo hi");
  expect(await reply(ben, secret, "rules remove", { id })).toContain(`Only <@${ann.id}>`);
  expect(await reply(ann, secret, "rules remove", { id })).toContain("Removed");
});
