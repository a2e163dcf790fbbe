import { ButtonStyle, ChannelType } from "discord.js";
import { expect, test, vi } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { labelsOf } from "../e2e/task-bot.ts";
import { inQueue, shellGate } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";
import { RIGHT, startTrack, TASK, threadsOn, WRONG } from "./track.ts";

// Each test takes several agents through a whole task.
vi.setConfig({ testTimeout: 90_000 });

const greenOn = ({ components }) =>
  components
    .flatMap((row) => row.components)
    .flatMap(({ style, label }) => (style === ButtonStyle.Success ? label : []));

test("an entrant that is merged from its own card has won, and the scoreboard points to its Keep", async () => {
  const { bot, race, board, pinged, tap, branches } = await startTrack();
  await race("local/m, local/other");
  await pinged("2 of 2 passed");
  expect(await bot.run(bot.general, "usage")).not.toContain("won");
  const over = await board();
  expect(greenOn(over)).toEqual(["Keep 1", "Keep 2"]);
  await bot.run(threadsOn(over)[1], "ship", { message: "Mend the cart" });
  const shipped = await board("2 has shipped. Keep 2 discards the others.");
  expect(greenOn(shipped)).toEqual(["Keep 2"]);
  const league = /`local\/other` .* 1 shipped\n.*won 1 of 1 race\n.*\n`local\/m` .*\n.*won 0 of 1 race/;
  expect(await bot.run(bot.general, "usage")).toMatch(league);

  expect((await bot.owner.clickForReply(over, "Keep 1")).content).toContain("Entrant 2 has shipped, so it has won");
  tap(shipped, "Keep 2");
  await board(/🏆/);
  expect(branches()).toEqual([expect.stringMatching(/^other-/)]);
  expect(await bot.run(bot.general, "usage")).toMatch(league);
});

test("Stop also ends an entrant that was written to again, and leaves another's merge alone", async () => {
  const [work, queue] = [shellGate(), shellGate()];
  const { bot, race, board, tap } = await startTrack({ other: work.line }, { project: { check: inQueue(queue.line) } });
  await race("scripted, local/m, local/other");
  const [first, second] = threadsOn(await board(/Ready to merge\n✅.*Ready to merge\n✅/s));
  await bot.run(second, "ship", { message: "Mend the cart" });
  await queue.reached();
  bot.owner.say(first, "[[hang]]");
  tap(await board(/`scripted`\*\* · Working/), "Stop");
  await board(/`scripted`\*\* · Stopped.*`local\/other`\*\* · Stopped/s);
  queue.open();
  await bot.shows(second, "**Merged**");
});

test("a scoreboard that is deleted during the race comes back, and Keep ends those still at work", async () => {
  const gates = [shellGate(), shellGate()];
  const [scripted, other] = gates.map(({ line }) => `${RIGHT}; ${line}`);
  const { bot, race, board, boards, tap, pings, branches, discarded, checkout } = await startTrack({ scripted, other });
  await race("local/m, scripted, local/other");
  const deleted = await board(/Ready to merge\n✅.*Working.*Working/s);
  for (const gate of gates) await gate.reached();
  bot.discord.deleteMessage(bot.general, deleted.id);
  bot.clock.advance(MINUTE);
  const again = await board();
  expect(labelsOf(again)).toEqual(["Keep 1", "Keep 2", "Keep 3", "Stop"]);

  tap(again, "Keep 1");
  await board(/🏆.*Discarded.*Discarded/s);
  await eventually(() => expect([boards().length, branches().length, pings()]).toEqual([1, 1, []]));
  expect(discarded().map((ref) => git(checkout, "show", `${ref}:cart.txt`))).toEqual(["right", "right"]);
});

test("each entrant gets the project's review, and Keep ends those of the others", async () => {
  const { bot, race, board, pinged, pings, tap, cardIn } = await startTrack({}, { project: { review: "local/other" } });
  // A reviewer is told the task, and obeys it too.
  await race("scripted, local/m", `${TASK} [[run case $PWD in */review-*) sleep 80;; esac]] [[say Over.]]`);
  await pinged("2 of 2 passed");
  const over = await board();
  const [first, second] = threadsOn(over);
  for (const thread of [first, second]) await cardIn(thread, "is reviewing");
  tap(over, "Keep 1");
  await bot.shows(second, "The review by `local/other` was stopped");
  await bot.shows(second, "**Discarded**");
  await cardIn(first, "is reviewing");
  expect(pings()).toHaveLength(1);
});

test.each([
  ["forum post", ChannelType.PublicThread],
  ["private thread", ChannelType.PrivateThread],
])("a race in a %s has its scoreboard there, and threads of that kind", async (kind, type) => {
  let parentId: string;
  const project = (bot) => {
    parentId =
      kind === "forum post" ? bot.discord.addChannel({ name: "bugs", type: ChannelType.GuildForum }) : bot.general;
    return { channels: [parentId] };
  };
  const { bot, tap, branches } = await startTrack({}, { project });
  const at = bot.discord.addThread({ parentId, name: "The total is off", private: kind === "private thread" });
  await bot.run(at, "race", { task: TASK, agents: "LOCAL/M vs. Local/Other" });
  await bot.shows(at, "2 of 2 passed");
  const over = await bot.shows(at, /`local\/m`.*`local\/other`/s);
  const threads = threadsOn(over).map((id) => bot.discord.channel(id));
  expect(threads).toMatchObject(Array(2).fill({ type, parent_id: parentId }));

  const stranger = bot.discord.addPerson("Sam");
  if (kind === "forum post")
    expect((await stranger.clickForReply(over, "Keep 1")).content).toContain("may not use this bot");
  tap(over, "Keep 2");
  await bot.shows(at, "kept 2");
  expect([branches().length, bot.texts(bot.general)]).toEqual([1, []]);
});

test("the race waits for an entrant's fixes, and a budget that runs out ends it with the work kept", async () => {
  const { bot, race, board, pinged, pings } = await startTrack(
    { m: WRONG },
    { project: { fixAttempts: 2 }, config: { budget: { userDailyUsd: 5 } } },
  );
  await race("local/m, local/other");
  await pinged("1 of 2 passed");
  const [failed] = threadsOn(await board(/Check failed\n❌.*Ready to merge\n✅/s));
  await bot.shows(failed, "goes back to the agent (2 of 2)");
  await bot.shows(failed, "**Check failed**");
  expect(pings()).toHaveLength(1);

  await race("local/other, local/other", "[[cost 5]] [[run sh work.sh]] [[say Done.]]");
  await eventually(() => pings().length === 2, 25_000);
  const spent = await board(/The agent failed\n✅ Check passed/);
  expect(labelsOf(spent)).toEqual(["Keep 1", "Keep 2"]);
  for (const thread of threadsOn(spent)) await bot.shows(thread, "daily budget is spent");
});
