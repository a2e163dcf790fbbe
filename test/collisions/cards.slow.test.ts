import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import type { StoredMessage } from "../../playground/discord/stand-in.ts";
import { MINUTE } from "../../src/base/clock.ts";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { labelsOf } from "../e2e/task-bot.ts";
import { startTrack, threadsOn, WRONG } from "../races/track.ts";
import { inQueue, shellGate } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { git, writeFiles } from "../support/repository.ts";
import { list, startTasks, writing } from "./tasks.ts";

const linksOf = ({ content }) => [...content.matchAll(/Collides with <#(\d+)>/g)].map(([, id]) => id).sort();

test("a collision goes with undo and discard, and the other card stays where it is", async () => {
  const { bot, task, cardIn, cardWithout } = await startTasks("native");
  const first = await task({ "cart.txt": "net" });
  const { id } = await cardIn(first);
  const second = await task({ "cart.txt": "gross" });
  await cardIn(first, `<#${second}>`);
  await bot.run(second, "undo");
  await cardWithout(first, "Collides");
  await bot.run(second, "redo");
  await cardIn(first, `<#${second}>`);
  await bot.owner.click((await bot.owner.command(second, "discard")).message, "Discard");
  expect((await cardWithout(first, "Collides")).id).toBe(id);
});

test("only edits to the same part of a file collide, and only until a task is closed", async () => {
  const { bot, task, cardIn, cardWithout } = await startTasks("acp");
  const first = await task({ "list.txt": list({ one: "1" }) });
  const apart = await task({ "list.txt": list({ eight: "8" }) });
  const second = await task({ "list.txt": list({ one: "I" }) });
  expect(linksOf(await cardIn(first, `<#${second}>`))).toEqual([second]);
  expect(linksOf(await cardIn(apart))).toEqual([]);
  await bot.run(second, "acp close");
  await cardWithout(first, "Collides");
});

test("a private thread is not named outside it, and a crowd is counted", async () => {
  const { bot, task, cardIn } = await startTasks("native");
  const open = await task({ "cart.txt": "open" });
  const at = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  const hidden = await task({ "cart.txt": "hidden", "layoffs.txt": "soon" }, { at });
  await cardIn(hidden, `Collides with <#${open}>`);
  await cardIn(open, "💥 Collides with a private task\n-# `cart.txt`\n");
  for (const text of ["a", "b", "c"]) await task({ "cart.txt": text });
  await cardIn(open, "💥 Collides with 1 more task\n");
  const sent = JSON.stringify(bot.discord.requests.filter(({ path }) => path.includes(open)));
  for (const secret of [hidden, at, "hideout", "layoffs"]) expect(sent).not.toContain(secret);
});

test("a race's entrants do not collide with each other, but do with other tasks", async () => {
  const { race, board, spawned, cardIn } = await startTrack({ scripted: WRONG }, { project: { check: undefined } });
  await race("scripted, local/m");
  const entrants = threadsOn(await board(/<#\d+>.*<#\d+>/s)).sort();
  for (const entrant of entrants) await cardIn(entrant);
  const other = await spawned(writing({ "cart.txt": "other" }));
  expect(linksOf(await cardIn(other, /Collides.*Collides/s))).toEqual(entrants);
  for (const entrant of entrants) expect(linksOf(await cardIn(entrant, `<#${other}>`))).toEqual([other]);
});

test.each(RUNTIMES)("%s: a push from elsewhere is noticed, and Update brings it in with no turn", async (runtime) => {
  const shop = await startTasks(runtime, { project: { check: "test ! -e broken" } });
  const { bot, task, cardIn, tap, read, prompts, exchange, pushElsewhere, folderOf } = shop;
  const thread = await task({ "list.txt": list({ one: "1" }) });
  const commit = pushElsewhere({ "list.txt": list({ eight: "8" }), broken: "" });
  bot.clock.advance(5 * MINUTE);
  const card = await cardIn(thread, "🔄 `main` has moved, and this still merges");
  writeFiles(folderOf(thread), { "by-hand.txt": "kept" });
  const asked = prompts().length;
  tap(card, "Update");
  tap(card, "Update");

  const updated = await cardIn(thread, "Check failed");
  expect(updated.content).toMatch(/^\*\*Check failed.*\n2 files ·/);
  expect(labelsOf(updated)).toEqual(["Diff", "Run check", "Review", "Discard"]);
  expect(bot.texts(thread).filter((text) => text.includes("brought in the latest `main`."))).toHaveLength(1);
  expect([read(thread, "list.txt"), read(thread, "by-hand.txt")]).toEqual([list({ one: "1", eight: "8" }), "kept"]);
  expect(git(folderOf(thread), "rev-parse", "HEAD")).toBe(commit);
  expect(git(folderOf(thread), "show", "@{1}:list.txt")).toBe(list({ one: "1" }).trim());
  expect(prompts()).toHaveLength(asked);
  await exchange(thread, "[[say Seen.]]", "Seen.");
  expect(prompts().at(-1)).toContain("Bobbin has moved this worktree to the latest `main`");
});

test("an Update that cannot be done names the cause, and changes nothing", async () => {
  const gate = shellGate();
  const shop = await startTasks("native", { project: { check: inQueue(gate.line) } });
  const { bot, task, cardIn, cardsIn, tap, merge, read, open, pushElsewhere, remote, folderOf } = shop;
  const thread = await task({ "cart.txt": "mine" });
  // As on a phone that has not yet shown the newer card, which has no such button.
  let stale: StoredMessage;
  const refusal = async () =>
    (await bot.owner.clickForReply({ ...stale, id: cardsIn(thread).at(-1).id }, "Update")).content;
  async function moveBase(files) {
    pushElsewhere(files);
    bot.clock.advance(5 * MINUTE);
    stale = structuredClone(await cardIn(thread, /^\*\*(?!Checking).*has moved/s));
  }
  await moveBase({ "other.txt": "theirs" });

  await bot.owner.say(thread, "[[say Busy]] [[until go]] [[say  no more.]]");
  await bot.shows(thread, "Busy");
  expect(await refusal()).toContain("A turn is running");
  open("go");
  await bot.shows(thread, "no more.");
  await cardIn(thread);

  await merge(thread);
  await gate.reached();
  await cardIn(thread, "In the merge queue");
  expect(await refusal()).toContain("being shipped");
  await bot.run(thread, "stop");
  await bot.shows(thread, "Not merged");
  await cardIn(thread);

  renameSync(remote, `${remote}.away`);
  expect(await refusal()).toContain("could not fetch");
  bot.clock.advance(5 * MINUTE);
  await eventually(() => bot.logs.some(({ msg }) => msg.includes("could not be fetched")));
  renameSync(`${remote}.away`, remote);
  expect([read(thread, "cart.txt"), read(thread, "other.txt")]).toEqual(["mine\n", undefined]);

  const lock = `${git(folderOf(thread), "rev-parse", "--absolute-git-dir")}/index.lock`;
  writeFiles("/", { [lock]: "" });
  expect(await refusal()).toMatch(/could not move to the new base.*index\.lock/);
  renameSync(lock, `${lock}.away`);
  tap(cardsIn(thread).at(-1), "Update");
  await bot.shows(thread, "brought in");
  await cardIn(thread, /^\*\*Ready to merge.*\n1 file ·.*Check passed/s);
  expect([read(thread, "cart.txt"), read(thread, "other.txt")]).toEqual(["mine\n", "theirs"]);

  await moveBase({ "cart.txt": "theirs\n" });
  tap(await cardIn(thread), "Update");
  await bot.shows(thread, "Echo:");
  await moveBase({ "cart.txt": "theirs again\n" });
  expect(await refusal()).toContain("A conflict is still marked in `cart.txt`");
});
