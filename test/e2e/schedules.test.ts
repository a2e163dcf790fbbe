import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { eventually, startBot } from "../support/bot.ts";
import { RUNTIMES, startWith } from "./either-runtime.ts";
import { stepToStartOfHour } from "./start-of-hour.ts";

const nextOf = (text) => Number(/next <t:(\d+):f>/.exec(text)?.[1]) * 1000;
const idOf = (text) => /`(\w{8})`/.exec(text)[1];
const skipTo = ({ clock }, time) => clock.advance(time - clock.now());

test("a cron schedule fires in its time zone, once for all that downtime swallowed, until it is removed", async () => {
  const bot = await startBot();
  const list = () => bot.run(bot.general, "schedule list");
  skipTo(bot, bot.clock.now() - (bot.clock.now() % DAY) + DAY + HOUR);
  const added = await bot.run(bot.general, "schedule add", {
    task: "stand-up",
    when: "0 9 * * *",
    timezone: "asia/tokyo",
  });
  expect(added).toContain("`0 9 * * *` in `Asia/Tokyo`");
  const first = nextOf(added);
  expect(new Date(first).toISOString()).toContain("T00:00:00");

  skipTo(bot, first);
  const announce = await bot.shows(bot.general, "echo: stand-up");
  expect(announce.content).toMatch(/^✅ \*\*success\*\* · stand-up <@\d+>\necho: stand-up\n-# cron · /);
  expect(announce.pinged).toEqual([bot.owner.id]);
  await eventually(async () => nextOf(await list()) === first + DAY);

  await bot.stop();
  skipTo(bot, first + 3 * DAY + HOUR);
  await bot.start();
  await bot.shows(bot.general, "echo: stand-up", 2);
  await eventually(async () => nextOf(await list()) === first + 4 * DAY);

  const [choice] = await bot.owner.autocomplete(bot.general, "schedule remove", "id", "stand");
  expect(await bot.run(bot.discord.addChannel({ name: "other" }), "schedule remove", { id: "nope" })).toContain(
    "no schedule `nope`",
  );
  expect(await bot.run(bot.general, "schedule remove", { id: choice.value })).toContain(
    `Removed the schedule \`${idOf(added)}\``,
  );

  await bot.run(bot.general, "schedule add", { task: "just once", when: "in 2 days" });
  await bot.restart();
  bot.clock.advance(2 * DAY);
  await bot.shows(bot.general, "echo: just once");
  await eventually(async () => (await list()).startsWith("No schedules here"));
  expect(bot.model.requests.map(({ prompt }) => prompt.split("\n").at(-1))).toEqual([
    "stand-up",
    "stand-up",
    "just once",
  ]);
});

test.each(RUNTIMES)("in a bound thread the %s session does the task, and its runs do not pile up", async (runtime) => {
  const { bot, spawned, open, prompts } = await startWith(runtime);
  const thread = await spawned();
  stepToStartOfHour(bot);
  const list = () => bot.run(thread, "schedule list");
  async function fire() {
    const next = nextOf(await list());
    skipTo(bot, next);
    await eventually(async () => nextOf(await list()) > next);
  }
  const task = "[[say Checking]] [[until go]]";
  expect(await bot.run(thread, "schedule add", { task, when: "* * * * *" })).toContain(`in <#${thread}>`);
  await fire();
  await bot.shows(thread, /^Checking/);
  await fire();
  await bot.shows(thread, "did not run. Its previous run has not ended");
  await bot.run(thread, "schedule remove", { id: idOf(await list()) });
  open("go");
  await bot.shows(thread, /\*\*success\*\*.*\n-# cron · /);
  expect(prompts().slice(1)).toEqual([`[Scheduled Task]\n${task}`]);
  expect(await bot.run(thread, "subagents list")).not.toContain("Checking");
});

test("a bad `when` or time zone is refused in one line", async () => {
  const bot = await startBot();
  const refusals = [
    [{ when: "soon" }, "`soon` is neither a delay nor a cron expression"],
    [{ when: "0" }, "neither a delay nor a cron expression"],
    [{ when: "2030-01-01T09:00" }, "neither a delay nor a cron expression"],
    [{ when: "61 * * * *" }, "`61 * * * *` is not a cron expression"],
    [{ when: "@sometimes" }, "is not a cron expression"],
    [{ when: "0 0 30 2 *" }, "never fires"],
    [{ when: "* * * * * *" }, "fires more than once a minute"],
    [{ when: "0,1 0 9 * * *" }, "fires more than once a minute"],
    [{ when: "0 9 * * *", timezone: "Mars/Olympus" }, "`Mars/Olympus` is not a time zone"],
  ];
  for (const [options, wanted] of refusals) {
    const { content, ephemeral } = await bot.owner.command(bot.general, "schedule add", { task: "hi", ...options });
    expect([content.split("\n"), ephemeral]).toEqual([[expect.stringContaining(wanted)], true]);
  }
  expect(await bot.run(bot.general, "schedule list")).toContain("No schedules here");
});

test("a schedule whose creator has lost their rights says so once, and one whose channel is deleted goes", async () => {
  let role = "";
  const bot = await startBot({
    config({ discord }) {
      role = discord.addRole();
      return { channels: { discord: { guilds: { [discord.guildId]: { roles: [role] } } } } };
    },
  });
  const ada = bot.discord.addPerson("ada", { roles: [role] });
  const list = () => bot.run(bot.general, "schedule list");
  const doomed = bot.discord.addChannel({ name: "doomed" });
  stepToStartOfHour(bot);
  await bot.run(doomed, "schedule add", { task: "unseen", when: "@hourly" });
  await ada.command(bot.general, "schedule add", { task: "by ada", when: "@hourly" });
  expect(await list()).toContain("unseen");
  bot.discord.setRoles(ada.id, []);
  bot.discord.deleteChannel(doomed);

  for (let firing = 0; firing < 3; firing++) {
    const next = nextOf(await list());
    skipTo(bot, next + MINUTE);
    await eventually(async () => nextOf(await list()) > next);
  }
  await bot.shows(bot.general, "did not run");
  expect(await list()).toMatch(
    /^`\w+` \*\*by ada\*\*\n.*\n-# Last time, it did not run.*may no longer use this bot.*$/,
  );
  expect(bot.model.requests).toEqual([]);

  bot.discord.setRoles(ada.id, [role]);
  bot.clock.advance(HOUR);
  await bot.shows(bot.general, "echo: by ada");
  expect(bot.texts(bot.general)).toEqual([expect.stringContaining("did not run"), expect.stringContaining("success")]);
});
