import { ComponentType, MessageFlags } from "discord-api-types/v10";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { startBot } from "../support/bot.ts";
import { PNG } from "../support/images.ts";
import { startShop } from "./task-bot.ts";

test("a task gets the pictures of an embed and a gallery, from Discord's copy alone", async () => {
  const { bot, images } = await startShop("native");
  const album = bot.discord.addChannel({ name: "album" });
  const media = () => {
    const [{ url }] = bot.owner.say(album, "", { files: [{ name: "shot.png", data: PNG }] }).attachments;
    return { url: `${bot.model.baseUrl}/original.png`, proxy_url: url };
  };
  const gallery = { type: ComponentType.MediaGallery, items: [{ media: media() }, { media: media() }] };
  const reports = [
    [{ embeds: [{ type: "rich", image: media(), thumbnail: media() }] }, 1],
    [{ embeds: [{ type: "image", thumbnail: media() }] }, 1],
    [{ embeds: [{ type: "rich", title: "No copy", image: { url: media().proxy_url } }] }, 0],
    [{ flags: MessageFlags.IsComponentsV2, components: [{ type: ComponentType.Container, components: [gallery] }] }, 2],
  ];
  for (const [fields, count] of reports) {
    const report = bot.owner.say(bot.general, "", { fields });
    const form = await bot.owner.messageCommand(report, "Start a task");
    await bot.owner.submitModal(form, { task: "[[say Seen.]]" });
    await bot.discord.waitFor(() => bot.discord.threads().some(({ id }) => id === report.id));
    await bot.shows(report.id, "**No changes**");
    expect(images()).toEqual(Array(count).fill(PNG.toString("base64")));
  }
});

test("a timer that has run out says so, the audit trail shows names, and a scheduled answer names no thread", async () => {
  const bot = await startBot();
  const ada = bot.discord.addPerson("ada");
  await bot.run(bot.general, "access add", { who: ada.id });
  const thread = await bot.spawned();
  const { message } = await bot.owner.command(thread, "session transfer", { to: ada.id });
  await ada.click(message, "Accept");
  const trail = await bot.run(thread, "audit");
  expect(trail).toContain("`/session transfer to: ada`");
  expect(trail).toContain(`has passed from\` <@${bot.owner.id}> \`to\` <@${ada.id}>`);
  expect(trail.match(/`[^`]*`/g).join()).not.toMatch(/\d{17}/);

  bot.clock.advance(MINUTE);
  expect(await bot.run(thread, "session idle", { duration: "5s" })).toMatch(/\*\*5s\*\*.*\n.*is unbinding now\.$/);
  await bot.shows(thread, "it was idle for 5s");

  await bot.run(bot.general, "schedule add", { when: "10m", task: "water the plants" });
  bot.clock.advance(10 * MINUTE);
  expect((await bot.shows(bot.general, "**success**")).content).not.toMatch(/thread/i);
});
