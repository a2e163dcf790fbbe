import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY, HOUR } from "../../src/base/clock.ts";
import { labelsOf, startShop } from "../e2e/task-bot.ts";
import { call, eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";

async function start(project = {}) {
  const shop = await startShop("native", { project });
  const { bot } = shop;
  async function mention(text, at = bot.general) {
    const { id } = bot.owner.say(at, `${bot.mention} ${text}`);
    await bot.discord.waitFor(() => bot.discord.threads().some((thread) => thread.id === id));
    return id;
  }
  /** Waits for the card with this status and its ping. */
  const pinged = (thread, status) => bot.shows(thread, `**${status}** <@${bot.owner.id}>`);
  /** Every message that ever pinged, also one that has since been deleted. */
  const pingsIn = (thread) =>
    bot.discord.requests
      .filter(({ method, path }) => method === "POST" && path.endsWith(`/channels/${thread}/messages`))
      .filter(({ body }) => body.allowed_mentions?.users?.length > 0)
      .map(({ body }) => body.content.split(" <@")[0]);
  async function discard(thread) {
    const { message } = await bot.owner.command(thread, "discard");
    await bot.owner.click(message, "Discard");
    return bot.shows(thread, "**Discarded**");
  }
  return { ...shop, mention, pinged, pingsIn, discard };
}

test("the board and the pings tell a ready, a red, a merged and a discarded task apart", async () => {
  const { bot, mention, pinged, pingsIn, discard, spawn } = await start({
    check: "! grep -q wrong cart.txt",
    fixAttempts: 1,
  });
  const merged = await mention("[[edit a.txt a]] [[say Done.]]");
  await bot.owner.submitModal(await bot.owner.click(await pinged(merged, "Ready to merge"), "Merge"), {});
  await bot.shows(merged, "**Merged**");
  const discarded = await mention("[[edit b.txt b]] [[say Done.]]");
  await pinged(discarded, "Ready to merge");
  await discard(discarded);
  const red = await mention("[[edit cart.txt wrong]] [[say Done.]]");
  await pinged(red, "Check failed");
  expect(pingsIn(red)).toEqual(["**Check failed**"]);
  expect(bot.texts(red).join()).not.toContain("success");
  const ready = await mention("[[edit c.txt c]] [[say Done.]]");
  await pinged(ready, "Ready to merge");
  const working = await mention("[[hang]]");

  const board = async (at = bot.general, by = bot.owner) =>
    (await by.command(at, "tasks")).content.replaceAll(/<t:\d+:R>/g, "AGE").split("\n");
  const open = [
    ...["### Needs you", `<#${ready}>`, "-# Ready to merge · shop · AGE", `<#${red}>`, "-# Check failed · shop · AGE"],
    ...["### Working", `<#${working}>`, "-# Working · shop · AGE"],
  ];
  const done = ["### Done", expect.stringContaining("edit b.txt"), `-# Discarded · shop · AGE · <#${discarded}>`];
  await eventually(async () => {
    expect(await board()).toEqual([...open, ...done, `<#${merged}>`, "-# Merged · shop · AGE"]);
  });

  // Their own tasks follow a person to another channel, beside its plain runs.
  const elsewhere = bot.discord.addChannel({ name: "elsewhere" });
  const plain = await spawn("[[say Hello.]]", {}, { at: elsewhere });
  await bot.shows(plain, "**success**");
  expect((await board(elsewhere)).slice(0, 11)).toEqual([
    ...open,
    "### Done",
    `<#${plain}>`,
    "-# succeeded · sub-agent · AGE",
  ]);

  await bot.run(working, "stop");
  await bot.shows(working, "**Stopped**");
  bot.clock.advance(8 * DAY);
  const later = (await board()).join("\n");
  expect(later).toContain("Check failed");
  expect(later).not.toMatch(/Merged|Discarded/);
});

test("one ping comes when the card is ready: after Try again, and after a short turn with a long check", async () => {
  const { bot, mention, pinged, pingsIn, tap } = await start((own) => ({
    setup: `test -e ${own.folder}/mended`,
    check: `until cmp -s cart.txt ${own.folder}/checked; do sleep 0.02; done`,
  }));
  const passCheckOf = (text) => writeFileSync(join(bot.folder, "checked"), `${text}\n`);
  bot.model.script = ({ prompt, messages }) =>
    messages.at(-1).role === "tool"
      ? "Done."
      : call("write", { path: "cart.txt", content: prompt.includes("again") ? "two\n" : "one\n" });
  const thread = await mention("Change the cart");
  const failed = await pinged(thread, "Set-up failed");
  writeFileSync(join(bot.folder, "mended"), "");
  tap(failed, "Try again");
  await bot.shows(thread, "**Checking**");
  expect(pingsIn(thread)).toEqual(["**Set-up failed**"]);
  passCheckOf("one");
  await pinged(thread, "Ready to merge");

  bot.owner.say(thread, "Change it again");
  await bot.shows(thread, "**Checking**");
  expect(pingsIn(thread)).toHaveLength(2);
  passCheckOf("two");
  await pinged(thread, "Ready to merge");
  expect(pingsIn(thread)).toEqual(["**Set-up failed**", "**Ready to merge**", "**Ready to merge**"]);
});

test("writing in an unbound task's thread gets one Resume, which delivers it, and in a discarded one's, Restore", async () => {
  const { bot, checkout, mention, pinged, discard, tap, prompts } = await start();
  const repliesWith = (text) => bot.texts(thread).filter((each) => each.includes(text));
  const thread = await mention("[[edit cart.txt kept]] [[say Done.]]");
  const card = await pinged(thread, "Ready to merge");
  bot.clock.advance(25 * HOUR);
  await bot.shows(thread, "it was idle");

  bot.owner.say(thread, "first thought");
  const regretted = bot.owner.say(thread, "regretted thought");
  bot.owner.say(thread, "second thought", { replyTo: bot.posts(thread)[0].id });
  const offer = await bot.shows(thread, "Tap Resume to deliver it");
  bot.owner.delete(regretted);
  await bot.restart();
  await bot.owner.click(offer, "Resume");
  await bot.shows(thread, "second thought");
  expect(
    prompts()
      .join()
      .match(/\w+ thought/g),
  ).toEqual(["first thought", "second thought"]);
  expect(repliesWith("Tap Resume")).toHaveLength(1);

  await bot.run(thread, "stop");
  expect(labelsOf(await discard(thread))).toEqual(["Restore"]);
  bot.owner.say(thread, "hello?");
  bot.owner.say(thread, "anybody?");
  const reply = await bot.shows(thread, "This task is discarded");
  tap(reply, "Restore");
  await bot.shows(thread, "restored this task");
  await eventually(async () => (await bot.run(thread, "session status")).includes("Unbinds"));
  const [, branch] = /`(bobbin\/[^`]+)`/.exec(card.content);
  const folder = git(checkout, "for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`);
  expect(readFileSync(join(folder, "cart.txt"), "utf8")).toBe("kept\n");
  expect(repliesWith("This task is discarded")).toHaveLength(1);

  // The card's own button does the same.
  await bot.shows(thread, "**Ready to merge**");
  tap(await discard(thread), "Restore");
  await bot.shows(thread, "restored this task", 2);
  await eventually(async () => (await bot.run(thread, "session status")).includes("Unbinds"));
  bot.owner.say(thread, "[[say Back again.]]");
  await bot.shows(thread, "Back again.");
});

test("a task's intro is one line, and its words name its branch and its row, unless it is private", async () => {
  const { bot, mention } = await start();
  const open = await mention("Fix the cart total");
  await bot.shows(open, "**No changes**");
  expect(bot.texts(open)[0]).toBe("-# `main` · `bobbin/fix-the-cart-total`");

  const hidden = bot.discord.addThread({ parentId: bot.general, name: "hush", private: true });
  bot.owner.say(hidden, `${bot.mention} Prepare the layoffs`);
  await bot.shows(hidden, "**No changes**");
  expect(bot.texts(hidden)[0]).toMatch(/^-# `main` · `bobbin\/\S+`$/);
  expect(bot.texts(hidden)[0]).not.toMatch(/prepare|layoffs/i);
  expect(await bot.run(hidden, "tasks")).toContain(hidden);

  const ada = bot.discord.addPerson("ada");
  await bot.run(bot.general, "access add", { who: ada.id });
  const { content } = await ada.command(bot.general, "tasks");
  expect(content).toContain(open);
  expect(content).not.toMatch(new RegExp(`${hidden}|layoffs`));
});
