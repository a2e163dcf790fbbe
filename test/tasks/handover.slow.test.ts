import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { SCRIPTED_AGENT } from "../e2e/acp-bot.ts";
import { Life } from "../reliability/life.ts";
import { labelsOf, startShop } from "../shipping/shop.ts";
import { call, eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";

const BUTTON = "Continue with…";

/** Its words hold no `[[order]]`, which a scripted agent would obey when it reads them in a gist. */
function model({ prompt, last }) {
  const [, path] = /write (\S+)$/.exec(prompt) ?? [];
  if (path && last.role !== "tool") return call("write", { path, content: "new\n" });
  return /break down.*txt$/.test(prompt) ? { error: { status: 400, message: "Broken." } } : "Done.";
}

async function start(options) {
  const shop = await startShop({ script: model, ...options });
  const { bot } = shop;
  const stuck = (thread) =>
    eventually(() => {
      const last = bot.posts(thread).at(-1);
      if (labelsOf(last).includes(BUTTON)) return last;
      throw new Error(`No card offers it:\n${[...bot.texts(thread), ...bot.errors()].join("\n---\n")}`);
    });
  return {
    ...shop,
    stuck,
    async menuIn(thread) {
      const card = await stuck(thread);
      const { message } = await bot.owner.clickForReply(card, BUTTON);
      return { card, message, offered: message.components[0].components[0].options.map(({ value }) => value) };
    },
    prompts: () =>
      readFileSync(join(bot.folder, "agent/calls.jsonl"), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .flatMap(({ method, params }) => (method === "session/prompt" ? [params.prompt.map(({ text }) => text)] : [])),
    trailers: () => git(shop.remote, "log", "-1", "--format=%(trailers:valueonly)", "main").split("\n"),
  };
}

test("a failed task goes to a coding agent and back, once for each choice, and the commit names both", async () => {
  const shop = await start();
  const { bot, menuIn, mergeable, prompts } = shop;
  const thread = await shop.startTask("break down after you write tip.txt");
  const { message, offered } = await menuIn(thread);
  expect(offered).toContain("scripted");
  expect(offered).not.toContain("local/m");
  const second = await menuIn(thread);

  expect((await bot.owner.select(message, ["scripted"])).content).toBe("Handed over.");
  expect((await bot.owner.select(second.message, ["scripted"])).content).toContain("has gone to `scripted` since");
  // The failed turn's card offers Merge too, and the reply may overtake the thread's next post.
  expect(labelsOf(await mergeable(thread, second.card.id))).not.toContain(BUTTON);
  expect(bot.texts(thread).filter((text) => text.includes("from `local/m` to `scripted`"))).toHaveLength(1);
  expect(prompts()).toEqual([
    [
      expect.stringMatching(/Hand-over.*break down after you write tip.txt.*Broken.*`tip.txt` \+1/s),
      expect.stringContaining("Go on with the task"),
      expect.stringContaining("[Briefing from Bobbin]"),
    ],
  ]);

  await bot.restart();
  bot.owner.say(thread, "[[edit tax.txt due]][[fail Gone wrong]]");
  const back = await menuIn(thread);
  await bot.owner.select(back.message, ["local/m"]);
  await mergeable(thread, back.card.id);
  expect(prompts().at(-1)).toHaveLength(1);
  const { messages, system } = bot.model.requests.at(-1);
  expect(messages[0].text).toMatch(/write tip.txt.*went to scripted.*Gone wrong.*2 files changed/s);
  expect(system).toContain("[Briefing from Bobbin]");

  const last = bot.posts(thread).at(-1);
  await bot.run(thread, "undo");
  await shop.tapMerge(await mergeable(thread, last.id), "Add a tip");
  await bot.shows(thread, "**Merged**");
  expect(git(shop.remote, "ls-tree", "--name-only", "main")).toBe("cart.txt\ntip.txt");
  expect(shop.trailers()).toEqual(["scripted", "main (local/m)"]);

  await shop.tapMerge(await mergeable(thread, bot.owner.say(thread, "write more.txt").id), "Add more");
  await bot.shows(thread, "**Merged**", 2);
  expect(shop.trailers()).toEqual(["main (local/m)"]);
  expect(bot.errors()).toEqual([]);
});

/** The coding agents `scripted` and `second`, each with a folder of its own. */
function twoAgents({ folder }) {
  mkdirSync(join(folder, "second"));
  const agentIn = (name) => {
    const home = join(folder, name);
    return { command: process.execPath, args: [SCRIPTED_AGENT], env: { SCRIPTED_HOME: home }, state: [home] };
  };
  return { acp: { permissionMode: "approve-all", agents: { scripted: agentIn("agent"), second: agentIn("second") } } };
}

test("a parked task stays with its agent until a person chooses another, which gets the waiting messages", async () => {
  const shop = await start({ runtime: "acp", config: twoAgents });
  const { bot, menuIn } = shop;
  const thread = await shop.startTask(`[[edit tip.txt half]][[limit ${bot.clock.now() + HOUR}]]`);
  await shop.stuck(thread);
  await bot.owner.say(thread, "write tax.txt");
  await bot.restart();
  const { message, offered } = await menuIn(thread);
  expect(offered).toEqual(expect.arrayContaining(["second", "local/m"]));
  expect(bot.model.requests).toEqual([]);

  await bot.owner.select(message, ["local/m"]);
  await bot.shows(thread, /Ready to merge.*2 files/s);
  expect(bot.model.requests[0].messages[0].text).toMatch(/Edited tip.txt.*usage limit.*`tip.txt` \+1/s);
  expect(bot.texts(thread).join("\n")).toMatch(/Edited tip.txt.*handed this task.*Done\..*Done\./s);
  expect(shop.prompts()).toHaveLength(1);
  expect(await bot.run(bot.general, "usage")).toContain("scripted + local/m");
  expect(bot.errors()).toEqual([]);
});

test("`fallback` tries each agent once, parks when all are at their limits, and credits only those that began", async () => {
  const project = { fallback: ["missing", "Second", "scripted"] };
  const shop = await start({ runtime: "acp", config: twoAgents, project });
  const { bot, menuIn } = shop;
  const limits = ["agent", "second"].map((name) => join(bot.folder, name, "limit"));
  const notices = (thread) => bot.texts(thread).filter((text) => text.includes("takes over"));
  writeFileSync(limits[0], String(bot.clock.now() + 5 * HOUR));
  writeFileSync(limits[1], String(bot.clock.now() + HOUR));
  const first = await shop.startTask("[[edit tip.txt one]]");
  await bot.shows(first, "`scripted` is at its limit, so `second` takes over");
  const { offered } = await menuIn(first);
  expect(offered).toContain("local/m");
  expect(offered.filter((name) => /^(scripted|second)$/i.test(name))).toEqual([]);

  rmSync(limits[1]);
  bot.clock.advance(HOUR);
  await shop.tapMerge(await shop.mergeable(first), "Add a tip");
  await bot.shows(first, "**Merged**");
  expect(notices(first)).toHaveLength(1);
  expect(shop.trailers()).toEqual(["scripted", "second"]);

  const next = await shop.task("tax.txt", "due");
  await shop.tapMerge(next.card, "Add tax");
  await bot.shows(next.thread, "**Merged**");
  expect(notices(next.thread)).toHaveLength(1);
  expect(shop.trailers()).toEqual(["second"]);
  expect(shop.prompts()).toHaveLength(1);
  expect(bot.errors()).toEqual([]);
});

test("spent credit pings nobody while a `fallback` can go on, and queued tasks keep their places", async () => {
  const config = (bot) => ({ ...twoAgents(bot), agents: { defaults: { subagents: { maxChildrenPerAgent: 1 } } } });
  const shop = await start({ runtime: "acp", config, project: { fallback: ["second"] } });
  const { bot } = shop;
  const pings = (thread) => bot.posts(thread).filter(({ pinged }) => pinged.length > 0);
  const sent = [];
  onTestFinished(bot.discord.intercept((request) => void sent.push(JSON.stringify(request.body ?? ""))));
  writeFileSync(join(bot.folder, "agent/limit"), "credit");
  const first = await bot.spawn("[[edit a.txt one]]", { label: "first" });
  await bot.shows(first, "takes over");
  await shop.mergeable(first);
  expect(sent.filter((body) => /out of credit/i.test(body) && body.includes(bot.owner.id))).toEqual([]);

  writeFileSync(join(bot.folder, "second/limit"), "credit");
  bot.owner.say(first, "[[edit a.txt two]]");
  expect((await bot.shows(first, "**Out of credit**")).pinged).toEqual([bot.owner.id]);
  expect(pings(first).filter(({ content }) => /out of credit/i.test(content))).toHaveLength(1);
  const follower = await bot.spawn("[[edit c.txt three]]", { after: "first" });
  await bot.shows(follower, /Waiting for another task.*It starts on top of/s);
  expect(pings(follower)).toEqual([]);
  await bot.run(follower, "stop");
  await bot.run(first, "stop");

  rmSync(join(bot.folder, "second/limit"));
  writeFileSync(join(bot.folder, "agent/limit"), String(bot.clock.now() + HOUR));
  const running = await shop.startTask("[[say Begun]] [[until go]]");
  await bot.shows(running, /^Begun/);
  const queued = await shop.startTask("[[edit b.txt two]]");
  await bot.shows(queued, "takes over");
  expect((await bot.shows(queued, /Queued, next|Ready to merge/)).content).toContain("Queued");
  await bot.run(running, "stop");
  await shop.mergeable(queued);
  expect(bot.errors()).toEqual([]);
});

test("a hand-over that crashes at each step happens once, and the next agent still has to plan", async () => {
  const shop = await start({ runtime: "acp", project: { plan: true } });
  const { bot } = shop;
  const thread = await shop.startTask("[[fail Gone wrong]]");
  const { message } = await shop.menuIn(thread);
  await bot.stop();
  for (const table of ["entries", "sessions", "mail"]) {
    const life = new Life(bot, { at: "write", nth: 1, tables: [table] });
    await life.begin();
    if (table === "entries") await life.unlessDead(bot.owner.select(message, ["local/m"]));
    await eventually(() => life.isDead);
    await life.bury();
  }
  const last = new Life(bot);
  onTestFinished(() => last.bury());
  await last.begin();
  await eventually(() => bot.posts(thread).some((post) => labelsOf(post).includes("Approve plan")));
  expect(bot.texts(thread).filter((text) => text.includes("handed this task"))).toHaveLength(1);
  expect(bot.model.requests).toHaveLength(1);
  const [{ messages, prompt }] = bot.model.requests;
  expect(messages[0].text).toMatch(/^\[Hand-over.*Gone wrong/s);
  expect(prompt).toMatch(/Plan first.*Go on with the task/s);
});
