import { describe, expect, test } from "vitest";
import type { Person } from "../../playground/discord/stand-in.ts";
import { DAY, HOUR } from "../../src/base/clock.ts";
import { dayOf } from "../../src/features/budgets/spending.ts";
import { call, echo, eventually, gate, hang, startBot } from "../support/bot.ts";
import { SCRIPTED_AGENT } from "./acp-bot.ts";
import { RUNTIMES, startWith } from "./either-runtime.ts";

/** Keeps midnight away from a test that counts a day. */
const skipToMorning = ({ clock }) => clock.advance(DAY - (clock.now() % DAY) + HOUR);

describe.each(RUNTIMES)("%s", (runtime) => {
  test("each budget stops new prompts and says how to raise it, and /usage shows where the money went", async () => {
    const threadBindings = { idleHours: 0 };
    const budget = { sessionUsd: 2, userDailyUsd: 3, dailyUsd: 4 };
    let ada: Person;
    const config = (bot) => {
      ada ??= bot.discord.addPerson("ada");
      return { budget, channels: { discord: { allowFrom: [ada.id], threadBindings } } };
    };
    const { bot, spawn, spawned, exchange, prompts } = await startWith(runtime, { config });
    skipToMorning(bot);
    const SPEND = "[[cost 1]] [[say Spent.]]";

    const first = await spawned(SPEND, { label: "first" });
    await exchange(first, SPEND, /^Spent\.\n-# \S+ · \$1\.00$/);
    await bot.restart();
    const refusal = await exchange(
      first,
      SPEND,
      "This session's budget is spent ($2.00 of $2.00). Raise `budget.sessionUsd`",
    );
    expect(refusal.pinged).toEqual([bot.owner.id]);

    const second = await spawned(SPEND, { label: "second" });
    await exchange(
      second,
      SPEND,
      `<@${bot.owner.id}>'s daily budget is spent ($3.00 of $3.00). Raise \`budget.userDailyUsd\``,
    );
    const adas = await spawned(SPEND, { label: "third" }, { by: ada });
    const late = await spawn(SPEND, {}, { by: ada });
    await bot.shows(
      late,
      /\*\*error\*\*.*\nEverybody's daily budget is spent \(\$4\.00 of \$4\.00\).*`budget\.dailyUsd`/,
    );
    expect(prompts()).toHaveLength(4);

    const usage = (await bot.run(first, "usage")).replace(/ · [^·\n]* tokens in, [^·]* · /g, " · ");
    expect(usage).toContain("**Sessions here** (budget $2.00 each)\n**first** · $2.00\n");
    expect(usage).toContain(`**People today** (budget $3.00 each)\n<@${bot.owner.id}> · $3.00\n<@${ada.id}> · $1.00\n`);
    expect(usage).toContain(`**Days, UTC** (budget $4.00 a day)\n${dayOf(bot.clock.now())} · $4.00`);
    expect(usage).not.toMatch(/unpriced/i);

    bot.clock.advance(DAY);
    await exchange(adas, SPEND, /^Spent\.\n-# /);
    await exchange(first, SPEND, "This session's budget is spent");
  });

  test("usage with no known price is flagged, and a budget counts it at the fallback price", async () => {
    const config = { models: { providers: { local: { models: [{ id: "m" }] } } }, budget: { dailyUsd: 0.00001 } };
    const { bot, spawned, exchange, prompts } = await startWith(runtime, { config });
    skipToMorning(bot);
    const thread = await spawned();
    await exchange(thread, "again", /daily budget is spent.*\nUsage with no known price was counted at \$5\.00 in/);
    expect(prompts()).toHaveLength(1);
    expect((await bot.run(thread, "usage")).match(/· unpriced, counted as \$/g).length).toBeGreaterThanOrEqual(3);
  });

  test("a cost of zero is free, whatever is reported", async () => {
    const cost = { input: 0, output: 0 };
    const models = { providers: { local: { models: [{ id: "m", cost }] } } };
    const { bot, spawned, exchange } = await startWith(runtime);
    const scripted = { command: process.execPath, args: [SCRIPTED_AGENT], env: { SCRIPTED_HOME: bot.folder }, cost };
    bot.configure({ models, acp: { defaultAgent: "scripted", agents: { scripted } }, budget: { dailyUsd: 0.01 } });
    await bot.restart();
    await exchange(await spawned("[[cost 1]] [[say Spent.]]"), "[[say Hello.]]", /^Hello\.\n-# \S+ · \$0\.00$/);
  });
});

test("cached tokens are priced as cached", async () => {
  const bot = await startBot({ script: () => ({ text: "Hi.", usage: { input: 1e6, cached: 9e5, output: 1e4 } }) });
  // 100K fresh at $1, 900K cached at $0.10, and 10K out at $5 a million.
  expect(await bot.run(await bot.spawned(), "usage")).toContain("1M tokens in (900K cached), 10K out · $0.24");
});

test("a looping agent with children stops at its budget, also across a restart", async () => {
  const TEN_CENTS = { input: 0, output: 20_000 };
  let answered = 0;
  let stallsAt = 5;
  let stalled = false;
  function script({ tools, last }) {
    stalled ||= answered === stallsAt;
    if (answered === stallsAt) return hang();
    answered++;
    if (!tools.includes("sessions_spawn")) return { text: "A part is done.", usage: TEN_CENTS };
    const step = last.role === "tool" ? call("sessions_yield") : call("sessions_spawn", { task: "a part" });
    return { ...step, usage: TEN_CENTS };
  }
  // One turn at a time, so that no call is under way when the last cent goes.
  const subagents = { maxSpawnDepth: 2, maxConcurrent: 1 };
  const bot = await startBot({ script, config: { budget: { sessionUsd: 1 }, agents: { defaults: { subagents } } } });
  const thread = await bot.spawn("never stop");
  await eventually(() => stalled);
  await bot.stop();
  stallsAt = undefined;
  await bot.start();

  await bot.shows(thread, /\*\*error\*\*.*\nThis session's budget is spent \(\$1\.00 of \$1\.00\)/);
  expect(answered).toBe(10);
  expect(await bot.run(thread, "usage")).toMatch(/\*\*never stop\*\* .* \$0\.70 \(\$1\.00 with its sub-agents\)/);

  await bot.restart();
  bot.owner.say(thread, "go on");
  await bot.shows(thread, "This session's budget is spent", 2);
  expect(answered).toBe(10);
  expect(await bot.run(thread, "subagents list")).not.toMatch(/working|queued|waiting/);
});

test.each(["collect", "steer"])(
  "in %s mode, a spent budget neither rides on another's turn nor sinks it",
  async (mode) => {
    const go = gate();
    const script = async (request) => {
      if (request.prompt.endsWith("slow")) await go.opened;
      return { text: echo(request), usage: { input: request.prompt.endsWith("dear") ? 2_000_000 : 1, output: 0 } };
    };
    const bot = await startBot({ script, start: false });
    const ada = bot.discord.addPerson("ada");
    // The dear request would also call for a summary, which is not the subject here.
    const agents = { defaults: { contextLimits: { compactAtTokens: 0 } } };
    bot.configure({ agents, budget: { userDailyUsd: 1 }, channels: { discord: { allowFrom: [ada.id] } } });
    skipToMorning(bot);
    await bot.start();
    const thread = await bot.spawned("dear", {}, { by: ada });
    await bot.run(thread, "session queue", { value: mode });
    bot.owner.say(thread, "slow");
    await eventually(() => bot.model.requests.length === 2);
    bot.owner.say(thread, "before");
    ada.say(thread, "free ride");
    bot.owner.say(thread, "after");
    await eventually(async () => (await bot.run(thread, "session status")).includes("4 messages"));
    go.open();

    expect((await bot.shows(thread, "budget.userDailyUsd")).pinged).toEqual([ada.id]);
    await bot.shows(thread, /^echo:.*after/);
    expect(bot.texts(thread).filter((text) => /^echo:.*free ride/.test(text))).toEqual([]);
  },
);
