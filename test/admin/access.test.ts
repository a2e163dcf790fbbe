import { expect, test } from "vitest";
import { ASKING, shellModel } from "../audit/trail.ts";
import { startBot } from "../support/bot.ts";

const isLetIn = async (person, channel) => !(await person.command(channel, "tasks")).content.includes("may not use");

test("/access add works at once, says what it means, lasts and is audited, until /access remove", async () => {
  const bot = await startBot();
  const ada = bot.discord.addPerson("ada");
  expect((await ada.command(bot.general, "tasks")).content).toContain("`/access add`");
  expect(await bot.run(bot.general, "access add", { who: ada.id })).toMatch(
    /is now a member.*like a shell.*their own commands/s,
  );
  await bot.spawned("hello", {}, { by: ada });
  expect(await bot.run(bot.general, "access add", { who: ada.id })).toContain("already");
  for (const [command, options] of [
    ["add", { who: ada.id, as: "approver" }],
    ["remove", { who: ada.id }],
    ["list", {}],
  ])
    expect((await ada.command(bot.general, `access ${command}`, options)).content).toContain("Only the bot's owner");
  expect(await ada.autocomplete(bot.general, "access remove", "who", "")).toEqual([]);

  await bot.stop();
  ada.say(ada.dm(), "while you were away");
  await bot.start();
  await bot.shows(ada.dm(), "echo: while you were away");
  expect(await bot.run(bot.general, "access list")).toContain(`<@${ada.id}> · added by <@${bot.owner.id}>`);
  expect(await bot.run(bot.general, "access remove", { who: " @Ada" })).toContain(`Removed <@${ada.id}> as a member`);
  expect(await isLetIn(ada, bot.general)).toBe(false);
  await bot.restart();
  expect(await isLetIn(ada, bot.general)).toBe(false);
  expect(await bot.run(bot.general, "audit")).toMatch(
    new RegExp(`/access remove.*/access add who: ada.*<@${ada.id}> .is now a member`, "s"),
  );
});

test("a role lets its holders in, in its server only, also for what they wrote during downtime", async () => {
  const bot = await startBot({ start: false });
  const role = bot.discord.addRole();
  const [ada, bob] = [bot.discord.addPerson("ada", { roles: [role] }), bot.discord.addPerson("bob")];
  const elsewhere = bot.discord.addChannel({ name: "far", guildId: bot.discord.addGuild("Far") });
  await bot.start();
  expect(await bot.run(bot.general, "access add", { who: role })).toContain(`<@&${role}> is now a member`);
  const tries = [
    [ada, bot.general],
    [bob, bot.general],
    [ada, ada.dm()],
    [bot.owner, elsewhere],
  ];
  expect(await Promise.all(tries.map((each) => isLetIn(...each)))).toEqual([true, false, false, true]);
  await bot.stop();
  ada.say(bot.general, `${bot.mention} late`);
  await bot.start();
  await bot.shows(bot.general, "echo: late");

  expect(await bot.run(bot.general, "access add", { who: bot.discord.guildId })).toContain("Everybody in this server");
  expect([await isLetIn(bob, bot.general), await isLetIn(bob, elsewhere)]).toEqual([true, false]);
  const forAll = await bot.run(bot.general, "access add", { who: bot.discord.guildId, as: "approver" });
  expect(forAll).toMatch(/Everybody in this server, now or later, can decide[^\n]*$/);
  expect(await bot.run(bot.general, "access add", { who: bot.discord.botId })).toContain("never answers a bot");
});

test("a first approver is pinged and displaces the members, whom the config keeps", async () => {
  const bot = await startBot({ script: shellModel, start: false });
  const [ada, lead] = ["ada", "lead"].map((name) => bot.discord.addPerson(name));
  bot.configure({ channels: { discord: { allowFrom: [ada.id] } } });
  await bot.start();
  expect(await bot.run(bot.general, "access remove", { who: `<@${ada.id}>` })).toContain(
    "`channels.discord.allowFrom`",
  );
  expect(await bot.run(bot.general, "access remove", { who: lead.id })).toContain("was not added");
  expect(await bot.run(bot.general, "access add", { who: lead.id, as: "approver" })).toContain(
    `These no longer can: <@${bot.owner.id}>, <@${ada.id}>.`,
  );
  expect(await isLetIn(lead, bot.general)).toBe(false);

  const thread = await bot.spawn("$ echo one\n$ echo two", {}, { by: ada });
  const first = await bot.shows(thread, ASKING);
  expect(first.pinged).toEqual([lead.id]);
  expect((await ada.clickForReply(first, "Allow once")).content).toContain("Only an approver");
  await lead.click(first, "Allow once");
  expect(await bot.run(bot.general, "access remove", { who: lead.id })).toContain("every member may approve again");
  await ada.click(await bot.shows(thread, /^✋ <@.*echo two/s), "Allow once");
  await bot.shows(thread, "**success**");
});
