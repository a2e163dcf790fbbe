import { expect, test } from "vitest";
import { tablesWith } from "../deletion/helpers.ts";
import { echo, eventually, gate, startBot } from "../support/bot.ts";

async function startHeld(config) {
  const held = gate();
  const script = async (request) => {
    if (request.prompt.includes("slow")) await held.opened;
    return echo(request);
  };
  const bot = await startBot({ script, config });
  const isStored = async (text) => (await tablesWith(bot, text)).length > 0;
  const begun = () => eventually(() => bot.model.requests.some(({ prompt }) => prompt.includes("slow")));
  return { bot, held, isStored, begun };
}

test.for(["thread", "DM"])("in a %s, a waiting message runs as edited, or not at all once deleted", async (kind) => {
  const { bot, held, isStored, begun } = await startHeld();
  const { owner } = bot;
  const place = kind === "DM" ? owner.dm() : await bot.spawned();
  const running = owner.say(place, "slow");
  await begun();
  const dropped = owner.say(place, "aardvark", { files: [{ name: "notes.txt", data: "aardvark" }] });
  const edited = owner.say(place, "first wording");
  await eventually(() => isStored("first wording"));
  owner.delete(running);
  owner.delete(dropped);
  owner.edit(edited, "second wording");
  await eventually(() => isStored("second wording"));

  held.open();
  await bot.shows(place, "echo: slow");
  await bot.shows(place, "echo: second wording");
  for (const text of ["aardvark", btoa("aardvark"), "first wording"]) expect(await isStored(text)).toBe(false);
});

test("a message whose turn waits for a slot is dropped too", async () => {
  const { bot, held, isStored, begun } = await startHeld({ agents: { defaults: { subagents: { maxConcurrent: 1 } } } });
  const [busy, queued] = [await bot.spawned(), await bot.spawned()];
  bot.owner.say(busy, "slow");
  await begun();
  const dropped = bot.owner.say(queued, "aardvark");
  await eventually(() => isStored("aardvark"));
  bot.owner.delete(dropped);
  await eventually(async () => !(await isStored("aardvark")));

  held.open();
  bot.owner.say(queued, "next");
  await bot.shows(queued, /echo: .*next/);
  expect(bot.model.requests).toHaveLength(4);
  expect(bot.model.requests.at(-1).raw).not.toContain("aardvark");
});

test.for(["restart", "lost gateway session"])("an edit and a deletion during a %s are found out", async (gap) => {
  const { bot, held, isStored, begun } = await startHeld();
  const { owner, discord } = bot;
  const thread = await bot.spawned();
  owner.say(thread, "slow");
  await begun();
  const [dropped, edited] = ["aardvark", "first wording", "untouched"].map((text) => owner.say(thread, text));
  await eventually(() => isStored("untouched"));

  const login = gate();
  if (gap === "restart") await bot.stop();
  else discord.disconnect({ resumable: false });
  owner.delete(dropped);
  owner.edit(edited, "second wording");
  if (gap === "restart") {
    // The turn that was running ends before Discord is back.
    discord.intercept(({ path }) => (path.startsWith("/gateway") ? login.opened : undefined));
    held.open();
    const started = bot.start();
    await eventually(() => isStored("echo: slow"));
    login.open();
    await started;
  } else {
    await eventually(() => isStored("second wording"));
    held.open();
  }
  await bot.shows(thread, "echo: second wording | untouched");
  expect(await isStored("aardvark")).toBe(false);
});
