import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { startAcpBot } from "../e2e/acp-bot.ts";
import { RUNTIMES, startWith } from "../e2e/either-runtime.ts";
import { labelsOf, startShop } from "../e2e/task-bot.ts";
import { call, eventually, wordsOf } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { git } from "../support/repository.ts";

const READY = "**The plan is ready**";
const APPROVED = "I approve the plan";
const startPlan = (bot, task, more = {}, how = {}) => bot.spawn(task, more, { command: "plan", ...how });
const buttonsIn = (bot, thread) => bot.posts(thread).filter((post) => labelsOf(post).includes("Approve plan"));

/** Waits until the thread's only Approve plan is below that text. */
async function planIn(bot, thread, text) {
  const { id } = await bot.shows(thread, text);
  return bot.discord.waitFor(() => {
    const [card, other] = buttonsIn(bot, thread);
    return card && !other && BigInt(card.id) > BigInt(id) ? card : undefined;
  });
}

test.for(RUNTIMES)(
  "%s, unconfined: a plan is revised, outlasts a kill, and is approved by its owner",
  async (runtime) => {
    const people = {};
    const { bot, prompts, read, exchange } = await startShop(runtime, {
      project: { setup: "echo done > set-up.log" },
      files: { "cart.txt": "total\n", ".gitignore": "*.log\n" },
      config({ discord, owner }) {
        for (const name of ["ada", "bob"]) people[name] = discord.addPerson(name);
        return { channels: { discord: { allowFrom: [people.ada.id, people.bob.id], approvers: [owner.id] } } };
      },
    });
    const { ada, bob } = people;
    const thread = await startPlan(
      bot,
      "[[edit cart.txt early]] [[run touch early]] [[say First plan]]",
      {},
      { by: ada },
    );
    const asked = await bot.shows(thread, "no plan is approved yet");
    expect(labelsOf(asked)).toEqual(["Allow once", "Deny"]);
    await bot.owner.click(asked, "Deny");
    const first = structuredClone(await planIn(bot, thread, /^(.*\n)*First plan$/));
    expect(first.content).toContain(`<@${ada.id}> ${READY}`);
    expect(prompts()[0]).toContain("[Plan first:");
    expect(["cart.txt", "early", "set-up.log"].map((name) => read(thread, name))).toEqual([
      "total\n",
      undefined,
      "done\n",
    ]);

    bob.say(thread, "[[long 5000]] [[say Second plan]]");
    const second = await planIn(bot, thread, /Second plan$/);
    await bot.shows(thread, `<@${bob.id}> asked for changes`);
    expect((await ada.clickForReply(first, "Approve plan")).content).toContain("has lapsed");

    await bot.restart();
    await bot.clock.advance(HOUR);
    await eventually(async () => /Needs you.*Waiting for your answer/s.test(await bot.run(bot.general, "tasks")));
    expect(bot.texts(thread).filter((text) => text.includes(`<@${ada.id}>`))).toHaveLength(1);
    expect((await bob.clickForReply(second, "Approve plan")).content).toMatch(/^Only .* may approve a plan/);
    await ada.click(second, "Approve plan");
    await bot.shows(thread, /\*\*No changes\*\* <@/);
    expect(prompts().at(-1)).toContain(APPROVED);
    expect(prompts().at(-1)).not.toContain("[Plan first:");
    expect(await bot.run(bot.general, "audit")).toContain(`<@${ada.id}> approved \`the plan\``);
    await exchange(thread, "[[edit cart.txt mended]] [[run touch late]] [[say Done.]]", "2 files");
    expect(buttonsIn(bot, thread)).toEqual([]);
  },
);

test("confined, /plan takes writing from a running task, its background command and its sub-agents", async () => {
  const WRITE = "echo x > cart.txt; git commit --allow-empty -qm x; git branch x; touch /tmp/ok && echo tmp works";
  const results = [];
  function script({ prompt, messages }) {
    const last = messages.at(-1);
    const words = wordsOf(prompt).at(-1);
    if (prompt.includes("[Announce]")) return "The plan";
    if (last.role === "tool") return results.push(last.text) && `Did ${words}`;
    if (words === "serve") return call("exec", { command: "sleep 600", background: true });
    if (words === "list") return call("process", { action: "list" });
    if (words === "delegate") return call("sessions_spawn", { task: "write", context: "isolated" });
    return call("exec", { command: WRITE });
  }
  const { bot, checkout, startTask } = await startProject({
    script,
    config: { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } },
  });
  const thread = await startTask("serve");
  await bot.shows(thread, /\*\*No changes\*\* <@/);
  const [, branch] = /`(bobbin\/[^`]+)`/.exec(bot.texts(thread).join("\n"));
  expect(await bot.run(bot.general, "plan")).toContain("Give a `task`");
  expect(await bot.run(thread, "plan")).toContain("From now on no file changes");
  bot.owner.say(thread, "list");
  await planIn(bot, thread, "Did list");
  expect(results.at(-1)).not.toContain("sleep 600");

  bot.owner.say(thread, "delegate");
  const card = await planIn(bot, thread, /^The plan/);
  const refused = results.find((text) => text.includes("tmp works"));
  expect(refused.match(/Read-only file system/g)).toHaveLength(3);
  expect(git(checkout, "log", "--format=%s", branch)).toBe("Begin");

  await bot.owner.click(card, "Approve plan");
  await bot.shows(thread, /\*\*Ready to merge\*\* <@/);
  expect(results.at(-1)).not.toContain("Read-only");
});

test("a coding agent's own plan waits under approve-all, with no process, and its conversation goes on", async () => {
  const { bot, spawned, exchange, living, calls } = await startAcpBot({ acp: { permissionMode: "approve-all" } });
  const thread = await spawned("[[say Hello]]");
  await bot.run(thread, "acp mode", { value: "plan" });
  // As gemini does, it first sends no text.
  await exchange(thread, "[[propose]]", "Nobody has seen your plan");
  await bot.shows(thread, READY);
  bot.owner.say(thread, "[[propose ## Steps\\n1. Mend]] [[edit a.txt early]]");
  const card = await planIn(bot, thread, "## Steps\n1. Mend");
  await eventually(() => living().length === 0);
  expect(await bot.run(thread, "acp mode", { value: "auto" })).toContain("until a person has approved");
  expect(existsSync(join(bot.workspace, "a.txt"))).toBe(false);

  await bot.owner.click(card, "Approve plan");
  await bot.shows(thread, APPROVED);
  await exchange(thread, "[[edit a.txt late]] [[recall]] [[status]]", /Recalled: Hello.*mode=auto/s);
  expect(readFileSync(join(bot.workspace, "a.txt"), "utf8")).toBe("late\n");
  expect(calls("session/new")).toHaveLength(1);

  await exchange(thread, "[[daemon]] [[say Serving]]", /^Serving/);
  expect(living()).toHaveLength(2);
  await bot.run(thread, "plan");
  expect(living()).toEqual([]);
  await exchange(thread, "[[edit a.txt again]]", "Not allowed");
});

test("outside a project /plan starts a plain session, whose run ends only after the work", async () => {
  const { bot } = await startWith("native");
  const thread = await startPlan(bot, "[[edit a.txt early]] [[say The plan]]");
  const card = await planIn(bot, thread, /^The plan/);
  expect(existsSync(join(bot.workspace, "a.txt"))).toBe(false);
  await eventually(async () => (await bot.run(bot.general, "tasks")).includes("Needs you"));
  expect(await bot.run(thread, "plan")).toContain("already");
  expect(bot.texts(thread).join()).not.toContain("**success**");
  await bot.owner.click(card, "Approve plan");
  await bot.shows(thread, "**success**");
});

test("a plan comes with its button to the parent of a deleted thread, and on into a private thread", async () => {
  const { bot, prompts } = await startWith("native");
  const thread = await startPlan(bot, "[[say The plan]]");
  await planIn(bot, thread, /^The plan/);
  bot.discord.deleteChannel(thread);
  const inPublic = structuredClone(await planIn(bot, bot.general, /^The plan/));

  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  await bot.run(hideout, "focus", { target: "last" });
  const card = await planIn(bot, hideout, /^The plan/);
  expect(await bot.shows(bot.general, "has moved with its session")).toMatchObject({ id: inPublic.id, components: [] });
  expect((await bot.owner.clickForReply(inPublic, "Approve plan")).content).toContain("has lapsed");
  await bot.owner.click(card, "Approve plan");
  await bot.shows(hideout, "Plan approved");
  await eventually(() => prompts().at(-1).includes(APPROVED));
  expect(bot.texts(bot.general).join()).not.toContain("Plan approved");
});

test("a plan that nobody can approve is not proposed again and again", async () => {
  const { bot, prompts } = await startWith("native");
  const at = bot.discord.addThread({ parentId: bot.general, name: "secret", private: true });
  const thread = await startPlan(bot, "[[say The plan]]", {}, { at });
  await planIn(bot, thread, /^The plan/);
  bot.discord.lockThread(thread);
  await bot.shows(at, `A plan has lapsed, as nobody could answer it in <#${thread}>. No file changes.`);
  await eventually(async () => /success/.test(await bot.run(at, "subagents list")));
  expect(prompts()).toEqual([expect.any(String), expect.stringContaining("Nobody could approve the plan")]);
});

test("with plan: true each entrant of a race plans, and the race waits for them", async () => {
  const script = ({ prompt, messages }) => {
    if (!prompt.includes(APPROVED)) return "The plan";
    return messages.at(-1).role === "tool" ? "Done." : call("write", { path: "cart.txt", content: "mended\n" });
  };
  const { bot } = await startProject({ script, project: { plan: true, sandbox: false } });
  await bot.run(bot.general, "race", { task: "Mend", agents: "local/m, local/other" });
  const cards = await Promise.all(bot.discord.threads().map(({ id }) => planIn(bot, id, /^The plan/)));
  expect(cards).toHaveLength(2);
  const isOver = () => bot.texts(bot.general).some((text) => text.includes("race is over"));
  await bot.owner.click(cards[0], "Approve plan");
  await bot.shows(cards[0].channel_id, "**Ready to merge**");
  expect(isOver()).toBe(false);
  await bot.owner.click(cards[1], "Approve plan");
  await bot.discord.waitFor(isOver);
});
