import { expect, test } from "vitest";
import { createRepository } from "../workspace/fixture.ts";
import { startAcpBot } from "./acp-bot.ts";

const MENTION = /<\/([\w -]+):(\d+)>/g;
const PHONE = { columns: 42, rows: 28 };

async function helpOf(person, place) {
  const { content, ephemeral } = await person.command(place, "help");
  const rows = content
    .replace(MENTION, "/$1")
    .split("\n")
    .reduce((sum, { length }) => sum + Math.ceil(length / PHONE.columns), 0);
  expect([ephemeral, rows <= PHONE.rows]).toEqual([true, true]);
  expect(content, "all of it fits in one message").toMatch(/Tap one to see what it does\.$/);
  return [...content.matchAll(MENTION)].map(([, line]) => line);
}

test("/help fits a phone, and lists what this person can do in this place", async () => {
  const { bot, spawned, configure } = await startAcpBot();
  const [ada, stranger] = ["ada", "eve"].map((name) => bot.discord.addPerson(name));
  configure({ config: { channels: { discord: { allowFrom: [ada.id], approvers: [bot.owner.id] } } } });
  await bot.restart();
  const [native, coding] = [await bot.spawned(), await spawned("hello")];
  const probes = [
    "subagents spawn",
    "project add",
    "schedule add",
    "rules remove",
    "unfocus",
    "acp mode",
    "access add",
    "admin status",
    "session diff",
    "undo",
    "ship",
  ];
  const among = async (...asked) => (await helpOf(...asked)).filter((line) => probes.includes(line)).sort();

  expect(await among(bot.owner, bot.general)).toEqual([
    "access add",
    "admin status",
    "project add",
    "rules remove",
    "schedule add",
    "subagents spawn",
  ]);
  expect(await among(ada, bot.general)).toEqual(["rules remove", "schedule add", "subagents spawn"]);
  expect(await among(bot.owner, native)).toEqual(["rules remove", "subagents spawn", "unfocus"]);
  expect(await among(ada, coding)).toEqual(["rules remove", "subagents spawn"]);
  createRepository(bot.workspace);
  const inWorktree = await spawned("hello", { worktree: true });
  expect(await among(ada, inWorktree)).toEqual(["rules remove", "session diff", "subagents spawn", "undo"]);
  expect(await among(bot.owner, inWorktree)).toContain("ship");
  expect((await stranger.command(coding, "help")).content).toMatch(/^You may not use this bot[^\n]*$/);

  const { content } = await bot.owner.command(bot.general, "help");
  const ids = new Map(bot.discord.commands.map(({ name, id }) => [name, id]));
  for (const [, line, id] of content.matchAll(MENTION)) expect(id).toBe(ids.get(line.split(" ")[0]));
});
