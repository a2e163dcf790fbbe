import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { call, eventually, gate, hang } from "../support/bot.ts";
import { after, spawnAndYield, startDelegating, subagents } from "./delegation-bot.ts";

/** A bot whose every `get` and `set` of the store first waits for `before(table, method, key)`. */
async function startOnSlowDisk(settings, before) {
  const bot = await startDelegating(subagents({ maxSpawnDepth: 2, ...settings }), { start: false });
  const openDatabase = async (dataDir) => {
    const database = await openSqlite(dataDir);
    for (const [table, adapter] of Object.entries(database.adapters)) {
      for (const method of ["get", "set"]) {
        const original = adapter[method].bind(adapter);
        adapter[method] = async (...input) => {
          await before(table, method, input[0]);
          return original(...input);
        };
      }
    }
    return database;
  };
  await bot.start({ openDatabase });
  return bot;
}

test("an orchestrator that answers faster than its child is tidied away still ends", async () => {
  const bot = await startOnSlowDisk({}, (table, method) => table === "resting" && method === "set" && delay(300));
  const middle = bot.job(spawnAndYield({ task: bot.job("leaf").name }), "Over.");
  await bot.spawned(middle.name);
  await bot.tasksAre("succeeded", "succeeded");
});

test("an announce that is not stored within announceTimeoutMs is tried again, and heard once", async () => {
  const [reached, disk] = [gate(), gate()];
  const bot = await startOnSlowDisk({ announceTimeoutMs: 30_000 }, (table, method, key) => {
    if (table !== "mail" || method !== "set" || !key.includes("announce/")) return undefined;
    reached.open();
    return disk.opened;
  });
  bot.give(bot.general, spawnAndYield({ task: bot.job("leaf").name }), "Heard.");
  await reached.opened;
  bot.clock.advance(30_000);
  await eventually(() => bot.logs.some(({ msg }) => msg.includes("announceTimeoutMs")));
  disk.open();
  await bot.shows(bot.general, "Heard.");
  await bot.tasksAre("succeeded");
  await bot.use(bot.general, ["session_status"]);
  expect(bot.model.requests.at(-1).raw.match(/Source: subagent/g)).toHaveLength(1);
});

test("a message for a child whose run ends while it is being stored starts a new run", async () => {
  const [reached, disk] = [gate(), gate()];
  const bot = await startOnSlowDisk({}, (table, method, key) => {
    if (table !== "mail" || method !== "set" || !key.includes("steer/")) return undefined;
    reached.open();
    return disk.opened;
  });
  const child = bot.job(after(reached, "First."), "Second.");
  const steer = call("subagents", { action: "steer", target: "last", message: "more" });
  const boss = bot.give(bot.general, call("sessions_spawn", { task: child.name }), steer);
  await reached.opened;
  await eventually(async () => (await bot.taskStates()).includes("succeeded"));
  disk.open();
  expect(await boss.heard(2)).toEqual([expect.stringContaining("First."), expect.stringContaining("Second.")]);
});

test("answers, deadlines and kills that coincide leave one announce a run", async () => {
  const delays = fc.sample(fc.constantFrom(0, 0, 0, 1, 3, 10), { seed: 7, numRuns: 500 });
  let operations = 0;
  let isSlow = false;
  const slow = () => isSlow && delay(delays[operations++ % delays.length]);
  const bot = await startOnSlowDisk({ maxChildrenPerAgent: 20, maxConcurrent: 20 }, slow);
  const gates = Array.from({ length: 8 }, gate);
  const leaves = gates.map((each) => bot.job(after(each, "leaf")));
  const middles = leaves.map(({ name }, index) => bot.job(spawnAndYield({ task: name }), index % 2 ? hang : "middle"));
  const children = middles.map(({ name }, index) => ({ task: name, taskName: `m${index}`, runTimeoutSeconds: 60 }));
  const boss = bot.give(bot.general, spawnAndYield(...children));
  await Promise.all(leaves.map((leaf) => leaf.request()));

  isSlow = true;
  const kills = [0, 0, 1, 2].map((index) => bot.run(bot.general, "subagents kill", { target: `m${index}` }));
  for (const each of gates.slice(1, 7)) each.open();
  await Promise.race(kills);
  bot.clock.advance(MINUTE);
  await Promise.all(kills);
  await boss.heard(children.length);
  isSlow = false;

  await eventually(async () => !/running|queued/.test((await bot.taskStates()).join()));
  await bot.use(bot.general, ["session_status"]);
  const heard = bot.model.requests.at(-1).raw.match(/Task: m\d/g);
  expect(heard.toSorted()).toEqual(children.map(({ taskName }) => `Task: ${taskName}`));
  await eventually(() => bot.model.requests.every(({ signal }) => signal.aborted));
});
