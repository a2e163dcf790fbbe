import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ScriptedModel } from "../../playground/scripted-model.ts";
import { HOUR } from "../../src/base/clock.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { ASKING, shellModel } from "../audit/trail.ts";
import { echo, eventually, gate, hang, startBot } from "../support/bot.ts";

const reload = (bot) => bot.run(bot.general, "admin reload");

test("a reload lets a running turn go on, and changes access, the model, limits and timers at once", async () => {
  const held = gate();
  const script = async (request) =>
    request.prompt.endsWith("held") ? held.opened.then(() => "Freed.") : echo(request);
  const bot = await startBot({ script, config: { agents: { defaults: { subagents: { maxConcurrent: 1 } } } } });
  const ada = bot.discord.addPerson("ada");
  const quiet = await bot.spawned();
  const running = await bot.spawn("held");
  await eventually(() => bot.model.requests.length === 2);
  const queued = await bot.spawn("queued");
  await eventually(async () => expect(await bot.run(bot.general, "admin status")).toContain("1 running, 1 queued"));

  bot.configure({
    agents: { defaults: { model: "local/other", subagents: { maxConcurrent: 2 } } },
    channels: { discord: { allowFrom: [ada.id], threadBindings: { idleHours: 1 } } },
  });
  expect(await reload(bot)).toMatch(/^Reloaded. Changed: `agents.defaults.model`, .*`channels.discord.allowFrom`/);
  await bot.shows(queued, "**success**");
  await bot.spawned("mine", {}, { by: ada });
  expect(bot.model.requests.at(-1).body.model).toBe("other");
  held.open();
  await bot.shows(running, "Freed.");
  expect(bot.model.requests).toHaveLength(4);
  for (const command of ["admin reload", "admin status"])
    expect((await ada.command(bot.general, command)).content).toContain("Only the bot's owner");
  expect(await bot.run(bot.general, "audit")).toContain("used `/admin reload`");

  const shown = bot.posts(quiet).length;
  bot.clock.advance(2 * HOUR);
  await eventually(() =>
    bot
      .texts(quiet)
      .slice(shown)
      .some((text) => text.includes("1h")),
  );
});

test("a bad, empty or missing file changes nothing, and every problem is listed", async () => {
  const bot = await startBot({ start: false });
  const ada = bot.discord.addPerson("ada");
  bot.configure({ channels: { discord: { allowFrom: [ada.id] } } });
  await bot.start();
  const file = join(bot.folder, "bobbin.json5");
  bot.configure({ budget: { dailyUsd: "much" }, tols: {} });
  expect(await reload(bot)).toMatch(/^Nothing was changed(?=.*budget\.dailyUsd)(?=.*tols)/s);
  writeFileSync(file, "{ agents: ");
  expect(await reload(bot)).toMatch(/^Nothing was changed.*bobbin\.json5/s);
  writeFileSync(file, "");
  expect(await reload(bot)).toContain("gone or empty");
  rmSync(file);
  expect(await reload(bot)).toContain("gone or empty");
  await bot.spawned("still here", {}, { by: ada });
});

test("a reload takes a new key from .env and hides it, and names what needs a restart", async () => {
  const bot = await startBot();
  const key = "sk-new-0123456789abcdef";
  writeFileSync(join(bot.folder, ".env"), `OPENAI_API_KEY=${key}\nDATABASE_URL=postgres://127.0.0.1/none`);
  expect(await reload(bot)).toBe("Reloaded. Changed: `OPENAI_API_KEY`.\nOnly a restart changes `DATABASE_URL`.");
  expect(await reload(bot)).toBe("Reloaded. No key has changed.\nOnly a restart changes `DATABASE_URL`.");
  await bot.shows(await bot.spawned(`say ${key}`), "echo: say [secret]");
});

test("/admin status shows the version, uptime, turns, unsent posts, disk, spend and faults", async () => {
  const script = (request) =>
    request.prompt.endsWith("hang")
      ? hang()
      : request.prompt.includes("$ ")
        ? shellModel(request)
        : { text: "Paid.", usage: { input: 0, output: 200_000 } };
  const bot = await startBot({ script, config: { budget: { dailyUsd: 5 } }, expectErrors: true });
  const status = () => bot.run(bot.general, "admin status");
  bot.clock.advance(2 * HOUR);
  const paid = await bot.spawned("pay");
  await bot.spawn("hang");
  await bot.shows(await bot.spawn("$ true"), ASKING);
  await eventually(async () =>
    expect((await status()).split("\n")).toEqual([
      expect.stringMatching(/^\*\*Bobbin \d+\.\d+\.\d+\*\* · up 2h$/),
      "Turns: 1 running, 1 waiting for a person",
      "Unsent: 0 posts",
      "Spent today: $1.00 of $5.00",
      "Workers: 1, in this process",
      expect.stringMatching(/^Disk: [\d.]+ of [\d.]+ GB free$/),
      "No fault since the start.",
    ]),
  );

  bot.discord.intercept(({ method, path }) =>
    method === "POST" && path.endsWith(`${paid}/messages`) ? "drop" : undefined,
  );
  bot.owner.say(paid, "again");
  await eventually(async () => expect(await status()).toMatch(/Unsent: [1-9] posts?, the oldest from <t:/));
  const database = await openSqlite(bot.dataDir);
  await database.adapters.rules.set("broken", "{");
  await database.close();
  await bot.run(bot.general, "rules list");
  expect(await status()).toMatch(/\*\*Latest faults\*\*\n<t:\d+:R> `The row broken of the table rules is damaged/);
});

test("a reload changes the address and prices of a model that is in use, and adds a trigger", async () => {
  const bot = await startBot();
  const ci = bot.discord.addPerson("ci", { bot: true });
  const thread = await bot.spawned();
  const moved = await ScriptedModel.start(() => ({ text: "Moved.", usage: { input: 0, output: 100_000 } }));
  onTestFinished(() => moved.close());
  bot.configure({
    models: { providers: { local: { baseUrl: moved.baseUrl, models: [{ id: "m", cost: { input: 0, output: 20 } }] } } },
    triggers: [{ channel: bot.general, from: ci.id, task: "Find out why.", owner: bot.owner.id }],
  });
  await reload(bot);
  bot.owner.say(thread, "again");
  await bot.shows(thread, /Moved\..*\$2\.00/s);
  await bot.shows(ci.say(bot.general, "The build failed.").id, "Moved.");
});

test("a reload that shuts out its own server says the way back", async () => {
  const bot = await startBot();
  bot.configure({ channels: { discord: { guilds: { "123456789012345678": {} } } } });
  expect(await reload(bot)).toContain("reload in a DM");
  bot.configure({});
  await bot.run(bot.owner.dm(), "admin reload");
  await bot.spawned();
});
