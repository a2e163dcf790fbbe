import { expect, test } from "vitest";
import { startBot } from "../support/bot.ts";

test("of a team, a developer may use the bot, and a read-only member may not", async () => {
  const bot = await startBot({ discord: { team: true }, start: false });
  const [developer, reader] = ["developer", "read_only"].map((role) => {
    const person = bot.discord.addPerson(role);
    bot.discord.addToTeam(person.id, role);
    return person;
  });
  await bot.start();
  expect((await reader.command(bot.general, "subagents spawn", { task: "hi" })).content).toContain("You may not use");
  await bot.spawned("hi", {}, { by: developer });
});

test("commands are offered only where the bot is installed in a server", async () => {
  const { discord } = await startBot();
  await discord.online();
  for (const command of discord.commands) expect(command.integration_types).toEqual([0]);
});

test("with Message Content off, a start is refused before it spends a login", async () => {
  const bot = await startBot({ discord: { messageContentIntent: false }, start: false });
  await expect(bot.start()).rejects.toThrow("Message Content Intent");
  expect(bot.discord.requests.map(({ path }) => path)).toEqual(["/oauth2/applications/@me"]);
});
