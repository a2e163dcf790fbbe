import { expect, test } from "vitest";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { startWatched } from "../reliability/helpers.ts";
import { call, eventually, gate, hang } from "../support/bot.ts";

/** A parent that spawns two children and then never stops, taken to its 499th step while the bot is down. */
async function nearTheLimit(begin) {
  const gates = { early: gate(), late: gate() };
  const asked = [];
  let isSeeded = false;
  const bot = await startWatched({
    config: { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } },
    async script(request) {
      const child = /^child (\w+)$/m.exec(request.messages[0].text)?.[1];
      if (child) return gates[child].opened.then(() => `${child} finding`);
      asked.push(request);
      if (request.prompt.includes("go on")) return "Done at last.";
      if (isSeeded) return call("read", { path: "nothing" });
      if (request.last.role === "tool") return hang();
      const spawn = (name) => ({ name: "sessions_spawn", input: { task: `child ${name}`, context: "isolated" } });
      return { calls: Object.keys(gates).map(spawn) };
    },
  });
  const channel = await begin(bot);
  await eventually(() => asked.length === 2);
  gates.early.open();
  const rows = (table) => bot.database.sql(`SELECT value FROM ${table}`);
  const records = async (table) => (await rows(table)).map(({ value }) => JSON.parse(value).value);
  const report = await eventually(async () => (await records("mail")).find(({ kind }) => kind === "announce") ?? false);
  const { sessionKey } = report;
  await bot.stop();

  const database = await openSqlite(bot.dataDir);
  const { entries } = database.adapters;
  const keyAt = (index) => `${sessionIdOf(sessionKey)}/${index}`;
  let length = 0;
  while (await entries.get(keyAt(length))) length++;
  const step = (index) => [
    { kind: "assistant", parts: [{ type: "tool-call", id: `c${index}`, name: "read", input: {} }] },
    { kind: "tool-result", callId: `c${index}`, name: "read", text: "x", failed: false },
  ];
  const seeded = Array.from({ length: 498 }, (_, index) => step(index)).flat();
  await entries.setMany(seeded.map((value, at) => ({ key: keyAt(length + at), value: JSON.stringify({ value }) })));
  await database.close();
  isSeeded = true;
  asked.length = 0;
  await bot.start();
  await bot.shows(channel, "reached its limit of 500 steps");
  expect(asked).toHaveLength(1);
  return { bot, channel, gates, asked, report };
}

test("the step limit holds over reports and restarts until a person writes, and the reports are kept", async () => {
  const { bot, channel, gates, asked } = await nearTheLimit((bot) => {
    bot.owner.say(bot.general, `${bot.mention} work`);
    return bot.general;
  });
  await bot.restart();
  gates.late.open();
  await bot.shows(channel, "still at its limit of 500 steps");
  await bot.idle();
  expect(asked).toHaveLength(1);

  bot.owner.say(channel, `${bot.mention} go on`);
  await bot.shows(channel, "Done at last.");
  expect(asked.at(-1).raw.match(/(early|late) finding/g)).toEqual(["early finding", "late finding"]);
});

test("a run that reaches the limit ends with its children, keeps their reports, and takes no scheduled task", async () => {
  const { bot, channel, asked, report } = await nearTheLimit((bot) => bot.spawn("work"));
  await bot.idle();
  // A report that was on its way as the run ended.
  await bot.stop();
  const database = await openSqlite(bot.dataDir);
  const value = { ...report, id: "announce/last", text: "last-moment finding" };
  await database.adapters.mail.set(value.id, JSON.stringify({ value }));
  await database.close();
  await bot.start();
  await bot.idle();
  const schedule = async (task) => {
    await bot.run(channel, "schedule add", { task, when: "1m" });
    bot.clock.advance(60_000);
  };
  await schedule("more work");
  await bot.shows(channel, "still at its limit of 500 steps");
  await bot.idle();
  expect(asked).toHaveLength(1);

  bot.owner.say(channel, "go on");
  await bot.shows(channel, "Done at last.");
  expect(asked.at(-1).raw).toContain("early finding");
  expect(asked.at(-1).raw).toContain("last-moment finding");
  await schedule("go on again");
  await bot.shows(channel, "Done at last.", 2);
});
