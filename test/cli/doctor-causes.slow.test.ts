import { PermissionFlagsBits as Permission } from "discord.js";
import { expect, test, vi } from "vitest";
import { startBot } from "../support/bot.ts";
import { BOBBIN, launch, onTerminal, PATIENCE } from "./command.ts";
import { doctor, PATH } from "./run-doctor.ts";

vi.setConfig({ testTimeout: PATIENCE });

test("a configured channel that is hidden, a thread or in another server is not called nonexistent", async () => {
  const bot = await startBot({ start: false });
  const { discord } = bot;
  const hidden = discord.addChannel({ name: "staff" });
  discord.denyBot(hidden, Permission.ViewChannel);
  const thread = discord.addThread({ parentId: bot.general, name: "chat" });
  const elsewhere = discord.addGuild("Elsewhere");
  const far = discord.addChannel({ name: "far", guildId: elsewhere });
  const channels = { [hidden]: {}, [thread]: {}, [far]: {} };
  bot.configure({ channels: { discord: { guilds: { [discord.guildId]: { channels } } } } });
  expect((await doctor(bot)).failures).toEqual([
    expect.stringContaining(`${hidden} is hidden from the bot. Give it View Channel`),
    expect.stringContaining(`\`chat\` is a thread. Give the id of its channel, ${bot.general}.`),
    expect.stringContaining(`\`#far\` is in the server ${elsewhere}.`),
  ]);
});

test("doctor names Requires OAuth2 Code Grant", async () => {
  const bot = await startBot({ start: false, discord: { requireCodeGrant: true } });
  expect((await doctor(bot)).warnings).toEqual([expect.stringMatching(/Requires OAuth2 Code Grant.*Turn it off/)]);
});

test("setup names Requires OAuth2 Code Grant before the invite link", async () => {
  const bot = await startBot({ start: false, discord: { requireCodeGrant: true } });
  const terminal = launch(onTerminal([...BOBBIN, "setup"]), {
    cwd: bot.folder,
    env: { ...bot.env, PATH, TERM: "xterm" },
  });
  await terminal.sees("oauth2/authorize");
  expect(terminal.text()).toMatch(/Requires OAuth2 Code Grant.*oauth2\/authorize/s);
});

test("an approver role that cannot be pinged is named with its setting", async () => {
  const bot = await startBot({ start: false });
  const { discord } = bot;
  const approvers = [discord.addRole(), discord.addRole({ mentionable: true }), discord.guildId, bot.owner.id];
  discord.addRole();
  discord.denyBot(bot.general, Permission.MentionEveryone);
  bot.configure({ channels: { discord: { approvers } } });
  expect((await doctor(bot)).warnings).toEqual([expect.stringMatching(/`role-1`.*Allow anyone to @mention this role/)]);

  discord.allowBot(bot.general, Permission.MentionEveryone);
  expect((await doctor(bot)).warnings).toEqual([]);
});
