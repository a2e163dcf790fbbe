import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PermissionFlagsBits as Permission } from "discord-api-types/v10";
import { expect, test } from "vitest";
import { startShop } from "../e2e/task-bot.ts";

/** Ann owns a task. Ben and Cy may prompt, and so may Max, who has Manage Server. */
async function startTask() {
  const people = {};
  const shop = await startShop("native", {
    config({ discord }) {
      for (const name of ["ann", "ben", "cy"]) people[name] = discord.addPerson(name);
      people.max = discord.addPerson("max", { permissions: Permission.ManageGuild });
      return { channels: { discord: { allowFrom: Object.values(people).map(({ id }) => id) } } };
    },
  });
  const thread = await shop.spawned("[[edit cart.txt first]] [[say One.]]", { label: "cart" }, { by: people.ann });
  const card = await shop.cardIn(thread, "1 file ·");
  return { ...shop, ...people, thread, card, hers: `Only <@${people.ann.id}>, the bot's owner or` };
}

const says = async (person, ...command) => (await person.command(...command)).content;

test("resuming or focusing an idled session changes no owner", async () => {
  const { bot, ann, ben, cy, thread, hers } = await startTask();
  async function expectHers(place) {
    for (const [line, values] of [["session delete"], ["discard"], ["session transfer", { to: cy.id }], ["unfocus"]])
      expect(await says(ben, place, line, values), line).toContain(hers);
  }
  await ann.command(thread, "session idle", { duration: "0.001s" });
  expect((await ben.clickForReply(await bot.shows(thread, "is unbound"), "Resume")).content).toContain("Resumed");
  await expectHers(thread);
  expect(await says(ben, bot.general, "focus", { target: "cart" })).toContain(hers);
  expect(await says(ann, thread, "unfocus")).toContain("Unbound");

  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  expect(await says(ben, hideout, "focus", { target: "cart" })).toMatch(/^(Only|No session within your reach)/);
  const [, moved] = /<#(\d+)>/.exec(await says(ben, bot.general, "focus", { target: "cart" }));
  await expectHers(moved);
  expect(await says(ann, moved, "discard")).toContain("Discard **cart**?");
});

test("a member undoes only a turn of their own, and changes nothing else of the task", async () => {
  const { bot, ann, ben, max, thread, card, cardIn, folderOf, read, spawned, hers } = await startTask();
  const [, id] = /`(\w{8})`/.exec(await says(ann, thread, "schedule add", { task: "later", when: "9h" }));
  const tap = await ben.clickForReply(card, "Undo");
  expect(tap.content).toContain(hers);
  for (const [line, values] of [
    ["undo"],
    ["session reset"],
    ["session model", { value: "local/other" }],
    ["session queue", { value: "steer" }],
    ["schedule remove", { id }],
  ])
    expect(await says(ben, thread, line, values), line).toContain(hers);
  expect(await says(ben, thread, "session model")).toContain("`local/m`");
  expect(await says(max, thread, "schedule remove", { id })).toContain("Removed");

  ben.say(thread, "[[edit ben.txt mine]] [[say Two.]]");
  await cardIn(thread, "2 files ·");
  expect(await says(ben, thread, "undo")).toContain("You undid");
  expect(await says(ben, thread, "undo")).toContain(hers);
  expect(await says(ben, thread, "redo")).toContain("You redid");
  writeFileSync(join(folderOf(thread), "cart.txt"), "by hand\n");
  expect(await says(ben, thread, "undo")).toContain("The files have changed since your turn");

  // A session of his own in her worktree gives him no more.
  const beside = await spawned("[[say Beside.]]", {}, { by: ben, at: thread });
  for (const line of ["undo", "discard"]) expect(await says(ben, beside, line), line).toContain(hers);
  expect([read(thread, "cart.txt"), read(thread, "ben.txt")]).toEqual(["by hand\n", "mine\n"]);
  expect(await bot.run(thread, "audit")).toContain("refused");
});

test("an offer lapses at any transfer, even if the session comes back", async () => {
  const { ann, ben, cy, thread } = await startTask();
  const offer = async (from, to) => (await from.command(thread, "session transfer", { to: to.id })).message;
  const accept = async (person, message) => (await person.clickForReply(message, "Accept")).content;
  const [first, second] = [await offer(ann, ben), await offer(ann, cy)];
  expect(await accept(ben, first)).toContain("has passed");
  expect(await accept(ann, await offer(ben, ann))).toContain("has passed");
  expect(await accept(cy, second)).toContain("This offer has lapsed");

  const [toBen, toCy] = [await offer(ann, ben), await offer(ann, cy)];
  const replies = await Promise.all([accept(ben, toBen), accept(cy, toCy)]);
  expect(replies.filter((reply) => reply.includes("has passed"))).toHaveLength(1);
});

test("a channel's own session is nobody's, and a DM's is that person's", async () => {
  const { bot, ben, max } = await startTask();
  const lobby = bot.discord.addChannel({ name: "lobby" });
  ben.say(lobby, `${bot.mention} [[say First.]]`);
  await bot.shows(lobby, "First.");
  expect(await says(ben, lobby, "session reset")).toContain("Nobody owns this one.");
  expect(await says(max, lobby, "session reset")).toContain("starts afresh");
  expect(await says(ben, ben.dm(), "session reset")).toContain("starts afresh");
});
