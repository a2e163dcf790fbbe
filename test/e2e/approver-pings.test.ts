import { PermissionFlagsBits } from "discord-api-types/v10";
import { expect, test } from "vitest";
import { call, startBot } from "../support/bot.ts";

const script = ({ last }) => (last.role === "user" ? call("exec", { command: "echo hi" }) : "Done.");

/** The owner prompts, and only `role` approves. The config names its holder only if `isListed`. */
async function startWithRole({ mentionable, mentionEveryone, isListed } = {}) {
  const bot = await startBot({ script, start: false });
  const role = bot.discord.addRole({ mentionable });
  const holder = bot.discord.addPerson("lead", { roles: [role] });
  if (!mentionEveryone) bot.discord.denyBot(bot.general, PermissionFlagsBits.MentionEveryone);
  bot.configure({ channels: { discord: { approvers: [role], allowFrom: isListed ? [holder.id] : [] } } });
  await bot.start();
  return { bot, role, holder, ask: async () => bot.shows(await bot.spawn("go"), "✋") };
}

test.each([{ mentionable: true }, { mentionEveryone: true }])("the role is pinged with %o", async (options) => {
  const { role, ask } = await startWithRole(options);
  expect((await ask()).pinged).toEqual([role]);
});

test("for a role that cannot be pinged, a holder whom the config names is", async () => {
  const { holder, ask } = await startWithRole({ isListed: true });
  expect((await ask()).pinged).toEqual([holder.id]);
});

test("so is a holder who has written in the server, for as long as they hold the role", async () => {
  const { bot, holder, ask } = await startWithRole();
  holder.say(bot.general, "Good morning");
  expect((await ask()).pinged).toEqual([holder.id]);
  bot.discord.setRoles(holder.id, []);
  expect((await ask()).pinged).toEqual([bot.owner.id]);
});

test("with no holder known, the prompter is pinged and told whom to fetch", async () => {
  const { bot, role, ask } = await startWithRole();
  const { pinged, content } = await ask();
  expect(pinged).toEqual([bot.owner.id]);
  expect(content).toContain(`Ask somebody in <@&${role}>`);
});
