import { expect, test } from "vitest";
import { startProject } from "../support/project.ts";

test("a private task counts only in the league that the bot's owners see", async () => {
  let [ann] = [];
  const { bot } = await startProject({
    project: { sandbox: false },
    config({ discord }) {
      ann = discord.addPerson("ann");
      return { channels: { discord: { guilds: { [discord.guildId]: { users: [ann.id] } } } } };
    },
  });
  await bot.spawned();
  await bot.spawned("hello", {}, { at: bot.discord.addThread({ parentId: bot.general, private: true }) });
  expect(await bot.run(bot.general, "usage")).toContain("`local/m` · 2 tasks");
  expect((await ann.command(bot.general, "usage")).content).toContain("`local/m` · 1 task ");
});
