import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../src/base/clock.ts";
import { startWatched } from "../reliability/helpers.ts";
import { openWatched } from "../reliability/store.ts";
import { eventually, gate, startBot } from "../support/bot.ts";
import { startWith } from "./either-runtime.ts";
import { stepToStartOfHour } from "./start-of-hour.ts";

const nextOf = (text) => Number(/next <t:(\d+):f>/.exec(text)?.[1]) * 1000;
const idOf = (text) => /`(\w{8})`/.exec(text)[1];

test("a paused schedule stays so over a restart, and a resume leaves out the paused time", async () => {
  const bot = await startWatched();
  const run = (action, options) => bot.run(bot.general, `schedule ${action}`, options);
  const offered = async (action) =>
    (await bot.owner.autocomplete(bot.general, `schedule ${action}`, "id", "")).map(({ value }) => value);
  stepToStartOfHour(bot);
  const id = idOf(await run("add", { task: "hourly", when: "@hourly" }));
  expect(await run("resume", { id })).toContain("is not paused");
  expect(await run("pause", { id: "nope" })).toContain("no schedule `nope`");
  expect(await run("pause", { id: ` ${id.toUpperCase()} ` })).toContain(`Paused the schedule \`${id}\``);
  expect(await run("pause", { id })).toContain("already paused");
  expect([await offered("pause"), await offered("resume")]).toEqual([[], [id]]);

  bot.clock.advance(2 * HOUR);
  await bot.restart();
  bot.clock.advance(2 * HOUR);
  expect(await run("list")).toMatch(/hourly.*\n.* · \*\*paused\*\* · by/);
  const before = bot.clock.now();
  const next = nextOf(await run("resume", { id }));
  expect(next).toBeGreaterThan(before);
  await bot.idle();
  expect(bot.model.requests).toEqual([]);
  bot.clock.advance(next - bot.clock.now());
  await bot.shows(bot.general, "echo: hourly");
  expect(bot.model.requests).toHaveLength(1);
});

test("a delay keeps its time through a pause, and cannot be resumed once that has passed", async () => {
  const bot = await startBot();
  const run = (action, options) => bot.run(bot.general, `schedule ${action}`, options);
  const [soon, late] = [
    await run("add", { task: "soon", when: "10m" }),
    await run("add", { task: "late", when: "1h" }),
  ];
  for (const added of [soon, late]) await run("pause", { id: idOf(added) });
  bot.clock.advance(30 * MINUTE);
  expect(await run("resume", { id: idOf(soon) })).toContain("passed while it was paused");
  expect(nextOf(await run("resume", { id: idOf(late) }))).toBe(nextOf(late));
  bot.clock.advance(30 * MINUTE);
  await bot.shows(bot.general, "echo: late");
  expect(bot.model.requests).toHaveLength(1);
  expect(await run("list")).toMatch(/soon.*\n.*paused/);
});

test("/acp close pauses the session's schedules and no other, and says so", async () => {
  const { bot, spawned, prompts } = await startWith("acp");
  const thread = await spawned();
  stepToStartOfHour(bot);
  const id = idOf(await bot.run(thread, "schedule add", { task: "[[say Checked]]", when: "*/5 * * * *" }));
  await bot.run(bot.general, "schedule add", { task: "[[say Other]]", when: "10m" });
  expect(await bot.run(thread, "acp close")).toContain("and paused 1 schedule.");
  await bot.shows(thread, new RegExp(`paused the schedule \`${id}\`.*/schedule resume`));
  bot.clock.advance(10 * MINUTE);
  await bot.shows(bot.general, /success.*\nOther/);
  expect(prompts()).toHaveLength(1);

  await bot.run(thread, "focus", { target: "2" });
  await bot.run(thread, "schedule resume", { id });
  bot.clock.advance(5 * MINUTE);
  await bot.shows(thread, /^Checked/);
});

test("the pause holds, and is told once, if the bot dies right after storing it", async () => {
  const { bot, spawned, prompts } = await startWith("acp");
  const thread = await spawned();
  stepToStartOfHour(bot);
  await bot.run(thread, "schedule add", { task: "[[say Checked]]", when: "*/5 * * * *" });
  await bot.stop();
  const [died, buried] = [gate(), gate()];
  let isDead = false;
  async function around(apply, table) {
    if (!isDead) {
      const result = await apply();
      if (table !== "schedules") return result;
      isDead = true;
      died.open();
    }
    await buried.opened;
    throw new Error("The process is gone.");
  }
  await bot.start({ openDatabase: (dataDir) => openWatched(dataDir, around) });
  bot.expectErrors = true;
  // A reply that was deferred before the stop never comes.
  void Promise.allSettled([bot.run(thread, "acp close")]);
  await died.opened;
  buried.open();
  await bot.stop();
  const notices = () => bot.texts(thread).filter((text) => text.includes("paused the schedule"));
  expect(notices()).toEqual([]);

  bot.clock.advance(10 * MINUTE);
  await bot.start();
  await eventually(() => notices().length > 0);
  await bot.restart();
  expect(await bot.run(thread, "schedule list")).toContain("**paused**");
  expect([notices().length, prompts().length]).toEqual([1, 1]);
});
