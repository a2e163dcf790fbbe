import { InteractionResponseType as Response } from "discord-api-types/v10";
import { expect, test } from "vitest";
import { DAY, SECOND } from "../../src/base/clock.ts";
import { startWatched } from "../reliability/helpers.ts";
import { startShop } from "../shipping/shop.ts";
import { call, eventually, gate, startBot } from "../support/bot.ts";

const isCallback = ({ path }) => path.endsWith("/callback");
const FAULTS = [{ status: 502 }, "lose-response", "blocked-at-edge"];

test("a reply with a file is deferred, so its upload need not fit in three seconds", async () => {
  const bot = await startBot({ script: () => "A long answer. ".repeat(300) });
  const thread = await bot.spawned();
  const { files } = await bot.owner.command(thread, "subagents log");
  expect(files).toHaveLength(1);
  expect(bot.discord.requests.findLast(isCallback).body.type).toBe(Response.DeferredChannelMessageWithSource);
});

test("a reply whose file is refused says so", async () => {
  const bot = await startBot();
  const thread = await bot.spawned();
  bot.discord.intercept(({ files }) => (files.length > 0 ? { status: 413, code: 40005 } : undefined));
  expect(await bot.run(thread, "subagents log")).toContain("Discord refused the reply");
});

test.each(FAULTS)("a command's deferral is tried again after %o", async (fault) => {
  const bot = await startBot();
  const faults = [fault];
  const slow = gate();
  bot.discord.intercept(async (request) => {
    if (request.path.endsWith("/threads")) {
      bot.clock.advance(SECOND);
      await slow.opened;
    }
    if (!isCallback(request)) return undefined;
    slow.open();
    return faults.shift();
  });
  await bot.spawned();
  expect(bot.discord.requests.find(isCallback).body.type).toBe(Response.DeferredChannelMessageWithSource);
});

test.each(FAULTS)("a click's response is tried again after %o", async (fault) => {
  const script = ({ last }) => (last.role === "user" ? call("exec", { command: "echo hi" }) : "Done.");
  const bot = await startBot({ script });
  const approval = await bot.shows(await bot.spawn("go"), "✋");
  const faults = [fault];
  bot.discord.intercept((request) => (isCallback(request) ? faults.shift() : undefined));
  await bot.owner.click(approval, "Deny");
  await eventually(() => bot.discord.requests.filter(isCallback).length === 3);
});

test("a slow click's deferral is tried again", async () => {
  const script = ({ last }) => (last.role === "user" ? call("exec", { command: "echo hi" }) : "Done.");
  const slow = gate();
  let isSlow = false;
  const around = async (write) => {
    if (isSlow) {
      bot.clock.advance(SECOND);
      await slow.opened;
    }
    return write();
  };
  const bot = await startWatched({ script, around });
  const thread = await bot.spawn("go");
  const approval = await bot.shows(thread, "✋");
  await eventually(async () => (await bot.database.rowsIn("outbox")) === 0);
  isSlow = true;
  const faults = [{ status: 502 }];
  bot.discord.intercept((request) => {
    if (!isCallback(request)) return undefined;
    isSlow = false;
    slow.open();
    return faults.shift();
  });
  await bot.owner.click(approval, "Deny");
  const [, ...responses] = bot.discord.requests.filter(isCallback);
  expect(responses.map(({ body }) => body.type)).toEqual(Array(2).fill(Response.DeferredMessageUpdate));
});

/** Deletes the message just before the next response to an interaction arrives. */
function deleteBeforeResponse({ discord }, { channel_id, id }) {
  const remove = discord.intercept((request) => {
    if (!isCallback(request)) return;
    remove();
    if (discord.messages(channel_id).some((message) => message.id === id)) discord.deleteMessage(channel_id, id);
  });
}

test("a tap on a message that goes before it is answered still counts, and gets a private reply", async () => {
  const { bot, task, edit, subjects } = await startShop();
  const { thread, card } = await task("cart.txt", "one");
  deleteBeforeResponse(bot, card);
  expect(await bot.owner.click(card, "Undo")).toMatchObject({ content: "Got it.", ephemeral: true });
  await bot.shows(thread, /^\*\*No changes/);

  const form = await bot.owner.click(await edit(thread, "cart.txt", "two"), "Merge");
  deleteBeforeResponse(bot, form.source);
  expect(await bot.owner.submitModal(form, { message: "Fix" })).toMatchObject({ content: "Got it.", ephemeral: true });
  await bot.shows(thread, "**Merged**");
  expect(subjects()).toEqual(["Fix", "Begin"]);
});

test("what a tap would have added to a message that is gone is told privately", async () => {
  const bot = await startBot();
  const thread = await bot.spawned();
  bot.clock.advance(DAY);
  const farewell = await bot.shows(thread, "it was idle");
  deleteBeforeResponse(bot, farewell);
  expect((await bot.owner.click(farewell, "Resume")).content).toMatch(/^Resumed by/);
});
