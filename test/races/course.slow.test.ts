import { PermissionFlagsBits, RESTJSONErrorCodes } from "discord.js";
import { expect, test, vi } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { labelsOf } from "../e2e/task-bot.ts";
import { inQueue, shellGate } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";
import { blocksOn, RIGHT, startTrack, TASK, threadsOn, WRONG } from "./track.ts";

// Each test takes several agents through a whole task.
vi.setConfig({ testTimeout: 90_000 });

const REFUSED = { status: 400, code: RESTJSONErrorCodes.TitleWasBlockedByAutomaticModeration };
const isOpening = ({ method, path }) => method === "POST" && path.endsWith("/threads");

test("a coding agent races a model, one is kept and shipped, the league counts it, and the other is restored", async () => {
  const {
    bot,
    pinged,
    race,
    board,
    boards,
    pings,
    cardIn,
    tap,
    branches,
    discarded,
    checkout,
    remote,
    read,
    exchange,
  } = await startTrack({ m: `${WRONG}; rm test/cart.test.js` }, { files: { "test/cart.test.js": "check\n" } });
  expect(await race("Scripted, local/m")).toContain("Started a race of 2");
  await pinged("The race is over");
  const over = await board();
  const [winner, loser] = threadsOn(over);
  expect(over.content).toContain(`from \`${git(remote, "rev-parse", "--short=7", "main")}\``);
  expect(blocksOn(over).map((block) => block.replace(/ · [\d.]+s/, " · TIME"))).toEqual([
    `**1 · \`scripted\`** · Ready to merge\n✅ Check passed · +1 −1\n-# 1 file · TIME · $0.25\n-# <#${winner}>`,
    expect.stringMatching(
      /^\*\*2 · `local\/m`\*\* · Check failed\n❌ Check failed · \+1 −2\n⚠️ Existing tests: 1 deleted\n-# `test\/cart.test.js`\n-# 2 files · TIME · \$0.25\n/,
    ),
  ]);
  expect(labelsOf(over)).toEqual(["Keep 1", "Keep 2"]);
  expect(pings()).toEqual([`🏁 The race is over: 1 of 2 passed the check. <@${bot.owner.id}>`]);

  tap(over, "Keep 1");
  expect(labelsOf(await board(/🏆 kept · Ready to merge.*Discarded\n❌ Check failed/s))).toEqual([]);
  await cardIn(loser, "**Discarded**");
  await eventually(() => expect(branches()).toEqual([expect.stringMatching(/^scripted-/)]));
  expect(git(checkout, "show", `${discarded()[0]}:cart.txt`)).toBe("wrong");

  const form = await bot.owner.click(await cardIn(winner, "Check passed"), "Merge");
  expect(JSON.stringify(form.modal)).toContain('"value":"[[run sh work.sh]]');
  await bot.owner.submitModal(form, { message: "Mend the cart" });
  await bot.shows(winner, "**Merged**");
  await board(/🏆 kept · 🚢 shipped\n✅ Check passed · \+1 −1/);
  expect(git(remote, "show", "main:cart.txt")).toBe("right");
  expect((await bot.run(bot.general, "usage")).split("\n\n").at(-1).split("\n")).toEqual([
    "**League of `shop`** (90 days)",
    "`scripted` · 1 task · 1 shipped",
    "-# passed at first try 1 of 1 · won 1 of 1 race",
    "-# $0.25 for each shipped · $0.25 in all",
    "`local/m` · 1 task · 0 shipped",
    "-# passed at first try 0 of 1 · won 0 of 1 race",
    "-# $0.25 in all",
  ]);
  expect(boards()).toHaveLength(1);
  expect(pings()).toHaveLength(1);

  tap(await cardIn(loser, "**Discarded**"), "Restore");
  await cardIn(loser, /^\*\*Check failed.*2 files/s);
  expect([read(loser, "cart.txt"), read(loser, "test/cart.test.js")]).toEqual(["wrong\n", undefined]);
  await exchange(loser, "[[edit cart.txt right too]] [[say Mended.]]", "Mended.");
  expect(await bot.run(bot.general, "usage")).toContain("won 0 of 1 race");
});

test("all get the same file and commit, though the base moves while they are spawned", async () => {
  const { bot, pinged, race, board, folderOf, cardIn, remote, pushElsewhere } = await startTrack();
  const base = git(remote, "rev-parse", "main");
  const unhook = bot.discord.intercept((request) => {
    if (!isOpening(request)) return undefined;
    unhook();
    pushElsewhere({ "late.txt": "late\n" });
  });
  await race("local/m, local/m, local/other", TASK, { file: { name: "report.txt", data: "The total is off by one" } });
  await pinged("3 of 3 passed");
  const threads = threadsOn(await board());
  for (const thread of threads) await cardIn(thread, "Check passed");
  expect(git(remote, "rev-parse", "main")).not.toBe(base);
  expect(threads.map((thread) => git(folderOf(thread), "rev-parse", "HEAD"))).toEqual([base, base, base]);
  expect(threads.map((thread) => bot.discord.channel(thread).name.split(" · ")[0])).toEqual(["m 1", "m 2", "other"]);
  expect(bot.model.requests.filter(({ prompt }) => !prompt.includes("off by one"))).toEqual([]);
});

test("entrants do not collide with each other, and the kept one does with another task", async () => {
  const { bot, race, board, pinged, spawned, tap } = await startTrack(
    { other: WRONG },
    { project: { check: undefined } },
  );
  await race("local/m, local/other");
  expect((await pinged("over")).content).toBe(`🏁 The race is over. <@${bot.owner.id}>`);
  const over = await board(/Not checked.*Not checked/s);
  const [first, second] = threadsOn(over);
  const outsider = await spawned("[[edit cart.txt different]] [[say Done.]]");
  for (const thread of [first, second]) await bot.shows(thread, new RegExp(`Collides with <#${outsider}>`));
  expect(bot.texts(first).join()).not.toContain(second);

  tap(over, "Keep 1");
  await board(/🏆/);
  await eventually(() => !bot.texts(outsider).join().includes(second));
  expect(bot.texts(outsider).at(-1)).toContain(`Collides with <#${first}>`);
});

test("the scoreboard follows the work, and one entrant's failure leaves the other running", async () => {
  const [work, check] = [shellGate(), shellGate()];
  const { bot, pinged, race, board, boards, pings } = await startTrack(
    { m: `${work.line}; ${RIGHT}; echo skip >> cart.test.js; echo new > new.test.js` },
    { project: { check: check.line }, files: { "cart.test.js": "check\n" } },
  );
  await race("local/m, scripted", "[[die]] [[run sh work.sh]] [[say Done.]]");
  const running = await board(/`local\/m`\*\* · Working.*`scripted`\*\* · The agent failed/s);
  expect(labelsOf(running)).toEqual(["Keep 1", "Keep 2", "Stop"]);
  expect(blocksOn(running)[1]).toMatch(/no changes · \S+ · cost unknown/);
  bot.clock.advance(3 * MINUTE);
  await board(/Working\n-# 3m/);
  work.open();
  await board(/⏳ Checking… · \+3 −1\n⚠️ Existing tests: 1 changed\n-# `cart.test.js`\n/);
  expect(pings()).toEqual([]);

  bot.owner.say(bot.general, "Any news?");
  check.open();
  const ping = await pinged("1 of 2 passed");
  expect(bot.discord.messages(bot.general).slice(-2)).toEqual([...boards(), ping]);
  expect(pings()).toHaveLength(1);
});

test("Stop ends them all without a ping, and one can still be kept and go on", async () => {
  const { bot, race, board, pings, tap, exchange, cardIn, branches } = await startTrack();
  await race("scripted, local/m", "[[run sh work.sh]] [[hang]]");
  const running = await board();
  const [first, second] = threadsOn(running);
  await bot.shows(first, "Ran:");
  tap(running, "Stop");
  const stopped = await board(/Stopped.*Stopped/s);
  expect(labelsOf(stopped)).toEqual(["Keep 1", "Keep 2"]);
  expect((await bot.owner.clickForReply(running, "Stop")).content).toContain("This race is over");
  expect(pings()).toEqual([]);

  await exchange(second, "[[edit cart.txt right]] [[edit more.txt more]] [[say Finished.]]", "Finished.");
  tap(await board(/`local\/m`\*\* · Ready to merge\n✅ Check passed · \+2 −1/), "Keep 2");
  await cardIn(first, "**Discarded**");
  expect(labelsOf(await cardIn(second, "Check passed"))).toContain("Merge");
  await eventually(() => expect(branches()).toHaveLength(1));
  expect(pings()).toEqual([expect.stringMatching(/^\*\*Ready to merge/)]);
});

test("Keep on an entrant that still works discards the rest, and its end is the one ping", async () => {
  const gate = shellGate();
  const { pinged, race, board, pings, tap, cardIn } = await startTrack({ scripted: `${gate.line}; ${RIGHT}` });
  await race("scripted, local/m");
  await gate.reached();
  tap(await board(/Check passed/), "Keep 1");
  const kept = await board(/🏆 kept · Working.*Discarded/s);
  expect(labelsOf(kept)).toEqual(["Stop"]);
  gate.open();
  await pinged("`scripted` has ended");
  await cardIn(threadsOn(kept)[0], "Check passed");
  expect(pings()).toHaveLength(1);
});

test("Keep tapped twice, and on two entrants at once, keeps exactly one", async () => {
  const { bot, pinged, race, board, branches, discarded, cardIn } = await startTrack();
  await race("scripted, local/m, local/other");
  await pinged("The race is over");
  const over = await board();
  const replies = await Promise.all(["Keep 2", "Keep 3", "Keep 2"].map((label) => bot.owner.click(over, label)));
  const [, kept] = /kept (\d)\./.exec((await board(/🏆/)).content);
  const thread = threadsOn(over)[kept - 1];
  const refusal = expect.stringMatching(`already kept ${kept}, .*<#${thread}>`);
  const told = () => replies.flatMap(({ followUps }) => followUps.map(({ content }) => content));
  await eventually(() => void expect(told()).toEqual([refusal, refusal]));
  await cardIn(thread, "Check passed");
  expect([branches().length, discarded().length]).toEqual([1, 2]);
});

test("Keep discards nothing for somebody else, for a discarded entrant, or while another is being shipped", async () => {
  const gate = shellGate();
  const { bot, pinged, race, board, branches, cardIn, tap } = await startTrack(
    {},
    {
      project: { check: inQueue(gate.line) },
      config: (bot) => ({
        channels: { discord: { guilds: { [bot.discord.guildId]: { roles: [bot.discord.guildId] } } } },
      }),
    },
  );
  await race("local/m, local/other, scripted");
  await pinged("The race is over");
  const over = await board();
  const [first, , third] = threadsOn(over);
  expect((await bot.discord.addPerson("Sam").clickForReply(over, "Keep 1")).content).toContain(
    `Only <@${bot.owner.id}>`,
  );

  await bot.owner.click(await bot.owner.command(third, "discard").then(({ message }) => message), "Discard");
  expect(labelsOf(await board(/Discarded/))).toEqual(["Keep 1", "Keep 2"]);
  expect((await bot.owner.clickForReply(over, "Keep 3")).content).toContain("Entrant 3 has been discarded");

  await bot.run(first, "ship", { message: "Mend the cart" });
  await gate.reached();
  expect((await bot.owner.clickForReply(over, "Keep 2")).content).toContain("being shipped");
  expect(branches()).toContainEqual(expect.stringMatching(/^m-/));
  gate.open();
  await cardIn(first, "**Merged**");
  tap(await board(/🚢 shipped\n✅ Check passed · \+1 −1/), "Keep 1");
  await board(/🏆 kept · 🚢 shipped/);
  expect(branches()).toHaveLength(1);
});

test("an entrant whose session is deleted counts as discarded, and the race goes with the last", async () => {
  const { bot, race, board, pinged, tap } = await startTrack({ other: "true" });
  await race("local/m, local/other");
  await pinged("1 of 2 passed");
  const [first, second] = threadsOn(await board());
  const remove = async (thread) =>
    bot.owner.click((await bot.owner.command(thread, "session delete")).message, "Delete");
  await remove(second);
  const over = await board(/`local\/other`\*\* · Discarded/);
  tap(over, "Keep 1");
  await board(/🏆/);

  await bot.run(first, "undo");
  await remove(first);
  await eventually(async () =>
    (await bot.owner.clickForReply(over, "Keep 1")).content.includes("no longer has its race"),
  );
});

test("a race whose last thread Discord refuses leaves no work, no cost and no place in the league", async () => {
  const { bot, race, boards, branches, pings } = await startTrack();
  let opened = 0;
  bot.discord.intercept((request) => (isOpening(request) && ++opened === 3 ? REFUSED : undefined));
  expect(await race("local/m, scripted, local/other")).toMatch(/^The race did not start\. Discord refused the thread/);
  for (const { id } of bot.discord.threads()) await bot.shows(id, "The race did not start");
  expect([boards(), branches(), pings(), bot.model.requests]).toEqual([[], [], [], []]);
  expect(await bot.run(bot.general, "usage")).not.toContain("League");
  expect(await bot.run(bot.general, "tasks")).not.toMatch(/queued|working|running|waiting/i);
});

test("a channel that cannot show the scoreboard has no race", async () => {
  const { bot, race } = await startTrack();
  bot.discord.denyBot(bot.general, PermissionFlagsBits.SendMessages);
  await eventually(async () => (await race("nobody, nobody")).includes("**Send Messages**"));
  expect(bot.discord.threads()).toEqual([]);
});

test.each(["opens", "is refused", "is stopped"])(
  "at Discord's limit on threads nobody works until the last one %s",
  async (fate) => {
    const { bot, pinged, race, board, branches, pings, tap } = await startTrack();
    const until = bot.clock.now() + 10 * MINUTE;
    bot.discord.intercept((request) => {
      if (!isOpening(request) || bot.discord.threads().length === 0) return undefined;
      const retryAfter = (until - bot.clock.now()) / SECOND;
      return retryAfter > 0 ? { status: 429, retryAfter } : fate === "is refused" ? REFUSED : undefined;
    });
    expect(await race("local/m, local/other")).toContain("Discord limits how fast new threads open");
    const waiting = await board(/It starts once every entrant has a thread/);
    await bot.shows(bot.discord.threads()[0].id, "The race starts once every entrant has a thread");
    expect(bot.model.requests).toEqual([]);

    if (fate === "is stopped") tap(waiting, "Stop");
    else bot.clock.advance(11 * MINUTE);
    if (fate === "opens") return void (await pinged("2 of 2 passed"));
    await board(fate === "is stopped" ? /It did not start\. Stopped by/ : /It did not start.*Discord refused/);
    await eventually(() => pings().length === (fate === "is stopped" ? 0 : 1));
    expect([branches(), bot.model.requests]).toEqual([[], []]);
  },
);

test("entrants count against the person's limit and budget", async () => {
  const subagents = { maxChildrenPerAgent: 3 };
  const { bot, pinged, race, board, open, spawn } = await startTrack(
    {},
    { config: { agents: { defaults: { subagents } }, budget: { userDailyUsd: 0.5 } } },
  );
  await race("scripted, local/m", `[[until go]] ${TASK}`);
  expect(await race("scripted, local/m")).toContain("2 entrants, with 2 sub-agents of yours at work, would pass");
  await spawn("[[hang]]");
  const more = await bot.spawn("more");
  await bot.shows(more, "Queued, next to start");
  await bot.run(more, "stop");
  open("go");
  await pinged("The race is over");
  await board(/\$0\.25.*\$0\.25/s);
  expect(await race("scripted, local/m")).toContain("daily budget is spent");
  expect(bot.discord.threads()).toHaveLength(4);
});

test("the league counts ordinary tasks, a fixed check as no first try, and an unknown cost as unknown", async () => {
  const { bot, spawned, exchange, cardIn } = await startTrack();
  const fixed = await spawned("[[edit cart.txt wrong]] [[cost 1]] [[say Done.]]");
  await exchange(fixed, "[[edit cart.txt right]] [[cost 0.5]] [[say Mended.]]", "Mended.");
  await cardIn(fixed, "Check passed");
  await spawned("[[cost 0.5]] [[say Only talk.]]");
  const other = await spawned("[[edit cart.txt right]] [[edit a.txt a]]", {}, { command: "acp spawn" });
  for (const thread of [fixed, other]) {
    await bot.run(thread, "ship", { message: "Mend the cart" });
    await bot.shows(thread, "**Merged**");
  }
  const usage = await bot.run(bot.general, "usage");
  expect(usage).toContain("`scripted` · 1 task · 1 shipped\n-# passed at first try 1 of 1\n-# cost unknown");
  expect(usage).toContain("`local/m` · 2 tasks · 1 shipped\n-# passed at first try 0 of 1\n-# $2.00 for each shipped");
});
