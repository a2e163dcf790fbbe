import { ApplicationCommandOptionType as OptionType, PermissionFlagsBits as Permission } from "discord-api-types/v10";
import { expect, test } from "vitest";
import { call, startBot } from "../support/bot.ts";

const PEOPLE_OPTIONS = [OptionType.User, OptionType.Mentionable];
const REFUSED = { ephemeral: true, content: expect.stringContaining("You may not use this bot") };
const discordConfig = (discord) => ({ channels: { discord } });
const heardByModel = (bot) => bot.model.requests.map(({ raw }) => raw).join();

/** Gives a bot that lets `ann` and `ben` in. */
async function startWithFriends() {
  const bot = await startBot({ start: false });
  const [ann, ben] = ["ann", "ben"].map((name) => bot.discord.addPerson(name));
  bot.configure(discordConfig({ allowFrom: [ann.id, ben.id] }));
  await bot.start();
  return { bot, ann, ben };
}

test("every command refuses a stranger, and administering the server lets nobody prompt", async () => {
  const bot = await startBot();
  const thread = await bot.spawned("mine");
  const stranger = bot.discord.addPerson("stranger");
  const admin = bot.discord.addPerson("admin", { permissions: Permission.Administrator });

  const actions = bot.discord.commands.flatMap(({ name, options = [] }) =>
    options[0]?.type === 1 ? options.map((sub) => [`${name} ${sub.name}`, sub.options ?? []]) : [[name, options]],
  );
  expect(actions.length).toBeGreaterThan(30);
  for (const [line, options] of actions) {
    const sample = ({ name, type }) => [name, PEOPLE_OPTIONS.includes(type) ? stranger.id : "1"];
    const values = Object.fromEntries(options.filter(({ required }) => required).map(sample));
    expect(await stranger.command(thread, line, values), line).toMatchObject(REFUSED);
    if (["help", "unfocus", "session idle", "session max-age", "session delete", "session transfer"].includes(line))
      continue;
    expect(await admin.command(thread, line, values), line).toMatchObject(REFUSED);
  }
  expect(await stranger.autocomplete(thread, "subagents info", "target", "")).toEqual([]);
  expect(await stranger.autocomplete(thread, "subagents spawn", "model", "")).toEqual([]);

  await bot.run(thread, "session idle", { duration: "0.001s" });
  expect(await stranger.clickForReply(await bot.shows(thread, "is unbound"), "Resume")).toMatchObject(REFUSED);
  expect(bot.model.requests).toHaveLength(1);
});

test("a stranger's messages reach no model, and they are told once, also across a restart", async () => {
  const bot = await startBot();
  const thread = await bot.spawned();
  const stranger = bot.discord.addPerson("stranger");
  stranger.say(thread, "intruding");
  const told = await bot.shows(thread, `allowFrom: ["${stranger.id}"]`);
  expect(told.pinged).toEqual([]);
  stranger.say(bot.general, `${bot.mention} intruding`);
  stranger.say(stranger.dm(), "intruding");
  bot.owner.say(thread, "one");
  await bot.shows(thread, "echo: one");

  await bot.restart();
  stranger.say(thread, "intruding");
  bot.owner.say(thread, "two");
  await bot.shows(thread, "echo: two");
  const all = [thread, bot.general, stranger.dm()].flatMap((channel) => bot.texts(channel));
  expect(all.filter((text) => text.includes("allowFrom"))).toHaveLength(1);
  expect(heardByModel(bot)).not.toContain("intruding");
});

test("bots, webhooks, system messages and asides start no turn", async () => {
  const bot = await startBot({ start: false });
  const robot = bot.discord.addPerson("robot", { bot: true });
  const hook = bot.discord.addPerson("hook");
  bot.configure(discordConfig({ allowFrom: [robot.id, hook.id] }));
  await bot.start();
  const thread = await bot.spawned();

  // It becomes a webhook's message while Bobbin is down, and is then read from history.
  await bot.stop();
  hook.say(thread, "noise").webhook_id = hook.id;
  await bot.start();
  robot.say(thread, `${bot.mention} noise`);
  bot.discord.renameThread(thread, "noise");
  bot.discord.pin(thread, bot.posts(thread)[0].id);
  bot.owner.say(thread, `<@${hook.id}> noise`);
  bot.owner.say(thread, "signal");
  await bot.shows(thread, "echo: signal");
  expect(bot.model.requests).toHaveLength(2);
  expect(heardByModel(bot)).not.toContain("noise");
});

test("a team's member may use the bot", async () => {
  const bot = await startBot({ discord: { team: true } });
  expect(bot.texts(await bot.spawned("for the team"))).toContain("echo: for the team");
  expect(await bot.discord.addPerson("stranger").command(bot.general, "subagents list")).toMatchObject(REFUSED);
});

test("a server's users and roles count in that server alone, and only listed servers are served", async () => {
  const bot = await startBot({ start: false });
  const { discord } = bot;
  const role = discord.addRole();
  const [listed, member] = [discord.addPerson("listed"), discord.addPerson("member", { roles: [role] })];
  const [second, unlisted] = ["second", "unlisted"].map((name) => discord.addGuild(name));
  const [inSecond, inUnlisted] = [second, unlisted].map((guildId) => discord.addChannel({ name: "c", guildId }));
  bot.configure(discordConfig({ guilds: { [discord.guildId]: { users: [listed.id], roles: [role] }, [second]: {} } }));
  await bot.start();

  const thread = await bot.spawned("by role", {}, { by: member });
  for (const person of [listed, member]) {
    person.say(thread, `from ${person.name}`);
    await bot.shows(thread, `from ${person.name}`);
    for (const channel of [inSecond, person.dm()]) {
      expect(await person.command(channel, "subagents list")).toMatchObject(REFUSED);
    }
  }
  bot.owner.say(inUnlisted, `${bot.mention} unserved`);
  expect(await bot.run(inUnlisted, "subagents list")).toContain(`add \`"${unlisted}"\` to \`channels.discord.guilds\``);

  // A message from history carries no roles, so they are looked up as they are now.
  await bot.stop();
  discord.setRoles(member.id, []);
  member.say(thread, "demoted");
  await bot.start();
  await bot.shows(thread, `allowFrom: ["${member.id}"]`);
  expect(heardByModel(bot)).not.toMatch(/unserved|demoted/);
});

test("a channel's agent and workspace hold in its threads", async () => {
  const bot = await startBot({
    config: ({ discord, general, folder }) => ({
      agents: { list: [{ id: "main" }, { id: "api", model: "local/other" }] },
      ...discordConfig({
        guilds: { [discord.guildId]: { channels: { [general]: { agentId: "api", workspace: folder } } } },
      }),
    }),
  });
  const side = bot.discord.addThread({ parentId: bot.general, name: "side" });
  const [intro] = bot.texts(await bot.spawned("work", {}, { at: side }));
  expect(intro).toContain("Agent: `api` · `local/other`\n-# Folder: ");
  expect(intro).toContain(`${bot.folder.slice(-30)}\``);
  bot.owner.say(side, `${bot.mention} hi`);
  await bot.shows(side, "echo: hi");
  expect(bot.model.requests.map(({ model }) => model)).toEqual(["other", "other"]);
});

test("a person reaches what was started in this channel, or by them in this server", async () => {
  const { bot, ann, ben } = await startWithFriends();
  const other = bot.discord.addChannel({ name: "other" });
  const abroad = bot.discord.addChannel({ name: "abroad", guildId: bot.discord.addGuild("Abroad") });
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  const open = await bot.spawned("task", { label: "open" }, { by: ann });
  const hidden = await bot.spawned("task", { label: "hidden" }, { by: ann, at: hideout });
  expect(bot.discord.channel(hidden)).toMatchObject({ type: 12, parent_id: bot.general });

  for (const [label, thread, within, beyond] of [
    [
      "open",
      open,
      [
        [ben, bot.general],
        [ben, open],
        [ann, other],
      ],
      [
        [ben, other],
        [ben, hideout],
        [ann, abroad],
        [ann, ann.dm()],
      ],
    ],
    [
      "hidden",
      hidden,
      [
        [ben, hideout],
        [ben, hidden],
      ],
      [
        [ben, bot.general],
        [ben, open],
        [bot.owner, bot.general],
      ],
    ],
  ]) {
    const { content } = await ann.command(thread, "subagents info");
    const ids = ["Key", "Id", "Last run"].map((fact) => new RegExp(`${fact}: \`(.+)\``).exec(content)[1]);
    for (const [person, channel] of [...within, ...beyond]) {
      const reaches = within.some(([who, where]) => who === person && where === channel);
      const suggested = await person.autocomplete(channel, "focus", "target", label);
      const seen = [
        suggested.map(({ name }) => name).join(),
        (await person.command(channel, "subagents list")).content,
      ];
      for (const target of [label, ...ids]) {
        seen.push((await person.command(channel, "subagents log", { target })).content.replace(/^No session.*/, ""));
      }
      expect(seen.map((text) => text.includes(label))).toEqual(Array(6).fill(reaches));
    }
  }
});

test("unfocusing and timers are for the session's owner, the bot's and Manage Server; defaults for Manage Server", async () => {
  const { bot, ann, ben } = await startWithFriends();
  const manager = bot.discord.addPerson("manager", { permissions: Permission.ManageGuild });
  const thread = await bot.spawned("task", {}, { by: ann });
  const says = async (person, ...command) => (await person.command(thread, ...command)).content;

  const notTheirs = `Only <@${ann.id}>, the bot's owner`;
  expect(await says(ben, "unfocus")).toContain(notTheirs);
  expect(await says(ben, "session idle", { duration: "1h" })).toContain(notTheirs);
  expect((await ben.command(bot.general, "focus", { target: "1" })).content).toContain(notTheirs);
  expect(await says(ben, "session idle")).toContain("**24h**");
  for (const person of [ann, bot.owner, manager]) {
    expect(await says(person, "session idle", { duration: "2h" })).toContain("now **2h**");
  }

  for (const scope of ["channel", "server"]) {
    expect(await says(bot.owner, "session max-age", { duration: "8h", scope })).toContain(
      "Only a member with Manage Server",
    );
    expect(await says(manager, "session max-age", { duration: "8h", scope })).toContain("now **8h**");
  }
  for (const duration of ["9h", "off"]) {
    expect(await says(ann, "session max-age", { duration })).toContain("Only a member with Manage Server");
  }
  expect(await says(ann, "session max-age", { duration: "7h" })).toContain("now **7h**");
  expect(await says(manager, "session max-age", { duration: "off" })).toContain("now **off**");
  expect(await says(manager, "unfocus")).toContain("Unbound");
});

test("what is started in a private thread is neither read nor answered in the open", async () => {
  const script = ({ last }) =>
    last.text.endsWith("delegate")
      ? call("sessions_spawn", { task: "secret", label: "kid", thread: true, context: "isolated" })
      : "ok";
  const bot = await startBot({ script, start: false });
  const bob = bot.discord.addPerson("bob");
  bot.configure({
    agents: { defaults: { subagents: { maxSpawnDepth: 2 } } },
    channels: { discord: { allowFrom: [bob.id] } },
  });
  await bot.start();
  const closed = bot.discord.addThread({ parentId: bot.general, name: "closed", private: true });
  await bot.run(closed, "subagents spawn", { task: "salaries", label: "hr", thread: false });
  await bot.shows(closed, "**success**");
  for (const command of ["subagents send", "subagents steer"]) {
    expect(await bot.run(bot.general, command, { target: "hr", message: "tell" })).toContain("That session is private");
  }

  await bot.spawned("open", { label: "lead" });
  await bot.run(closed, "focus", { target: "lead" });
  bot.owner.say(closed, "delegate");
  const sibling = await bot.discord.waitFor(() => bot.discord.threads().find(({ name }) => name === "kid"));
  await bot.shows(sibling.id, "**success**");
  expect((await bob.command(bot.general, "subagents log", { target: "kid" })).content).toContain("No session within");
  expect(await bot.run(closed, "subagents log", { target: "kid" })).toContain("secret");
});
