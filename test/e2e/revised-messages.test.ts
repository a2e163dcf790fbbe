import { expect, test } from "vitest";
import { tablesWith } from "../deletion/helpers.ts";
import { echo, eventually, gate, startBot } from "../support/bot.ts";
import { startProject } from "../support/project.ts";

async function startHeld(config, project) {
  const held = gate();
  const script = async (request) => {
    if (request.prompt.includes("slow")) await held.opened;
    return echo(request);
  };
  const bot = project ? (await startProject({ script, config, project })).bot : await startBot({ script, config });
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

test("a queued task runs as its mention was edited, or not at all once that is deleted, also during a restart", async () => {
  const config = { agents: { defaults: { subagents: { maxChildrenPerAgent: 1 } } } };
  const { bot, held, isStored, begun } = await startHeld(config, { sandbox: false });
  const { owner, general } = bot;
  const ask = (text, options) => owner.say(general, `${bot.mention} ${text}`, options);
  ask("slow");
  await begun();
  const log = owner.say(general, "", { files: [{ name: "build.log", data: "linker failed" }] });
  const dropped = ask("aardvark", { replyTo: log.id, files: [{ name: "notes.txt", data: "aardvark" }] });
  const edited = ask("first wording", { replyTo: log.id });
  const missed = ask("badger");
  await bot.shows(missed.id, "**Queued, number 3**");

  owner.delete(dropped);
  owner.edit(edited, `${bot.mention} second wording`);
  await bot.shows(dropped.id, "**Stopped**");
  await eventually(async () => (await bot.run(general, "subagents list")).includes("second wording"));
  await bot.stop();
  owner.delete(missed);
  await bot.start();
  await bot.shows(missed.id, "**Stopped**");

  held.open();
  await bot.shows(edited.id, "**No changes**");
  const { prompt } = bot.model.requests.at(-1);
  expect(prompt).toMatch(/second wording.*linker failed/s);
  expect(prompt).not.toContain("first wording");
  expect(await isStored(btoa("aardvark"))).toBe(false);

  owner.say(dropped.id, "something else");
  await bot.shows(dropped.id, /echo: .*something else/s);
  for (const { prompt } of bot.model.requests) expect(prompt).not.toMatch(/aardvark|badger/);
});
