import { expect, test } from "vitest";
import { openSqlite } from "../../src/store/sqlite.ts";
import { startBot } from "../support/bot.ts";
import { PNG } from "../support/images.ts";

const GIF = { name: "shot.gif", data: Buffer.from("GIF89a\x01\0\x01\0") };

test("an image that an earlier release stored under a wrong label goes out with its true type, or not at all", async () => {
  const bot = await startBot();
  const { attachments } = bot.owner.say(bot.general, `${bot.mention} look`, { files: [GIF, GIF, GIF] });
  await bot.shows(bot.general, "echo: look");
  await bot.stop();
  const database = await openSqlite(bot.dataDir);
  for (const [index, data] of [PNG, Buffer.from("%PDF-1.7\0")].entries()) {
    await database.adapters.blobs.set(attachments[index].id, JSON.stringify({ value: data.toString("base64") }));
  }
  await database.close();

  await bot.start();
  bot.owner.say(bot.general, `${bot.mention} again`);
  await bot.shows(bot.general, "echo: again");
  expect(bot.model.requests.at(-1).raw.match(/(?<=data:)[\w/]+(?=;base64)/g)).toEqual(["image/png", "image/gif"]);
});
