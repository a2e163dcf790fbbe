import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { BOBBIN, PATIENCE, runToEnd } from "../cli/command.ts";
import { startBot } from "../support/bot.ts";
import { shellModel } from "./trail.ts";

const audit = (bot, ...flags) => runToEnd([...BOBBIN, "audit", ...flags], { cwd: bot.folder, env: bot.env });

test("bobbin audit prints everything beside a running bot, one inert line an entry", {
  timeout: PATIENCE,
}, async () => {
  const bot = await startBot({ script: shellModel, config: { tools: { exec: { ask: "off" } } } });
  bot.clock.step(-8 * DAY);
  await bot.run(bot.owner.dm(), "session queue", { value: "steer" });
  bot.clock.step(8 * DAY);
  await bot.spawned("$ true '\u001b[2J\u009b'", { label: "job" });

  const { code, text } = await audit(bot);
  expect(code).toBe(0);
  expect(text.trim().split("\n")).toEqual([
    expect.stringContaining(`user ${bot.owner.id} used "/session queue value: steer"`),
    expect.stringContaining(`user ${bot.owner.id} spawned "job" · in ${bot.general}`),
    expect.stringContaining(String.raw`"job" ran "true '\u001b[2J\u009b'" · allowed by tools.exec.ask: off`),
  ]);
  const recent = (await audit(bot, "--json", "--since", "7d")).text.trim().split("\n");
  expect(recent.map((line) => JSON.parse(line))).toMatchObject([
    { action: "spawned", userId: bot.owner.id },
    { action: "ran", tool: "exec", allowedBy: { kind: "ask-off" } },
  ]);
  expect(await audit(bot, "--since", "7")).toMatchObject({ code: 1, text: expect.stringContaining("`7d`") });
});

test("it makes no database, reads a long trail whole, and owns up to a damaged row", {
  timeout: PATIENCE,
}, async () => {
  const bot = await startBot({ start: false });
  expect(await audit(bot)).toMatchObject({ code: 1, text: expect.stringContaining("There is no database") });
  expect(existsSync(bot.dataDir)).toBe(false);

  await bot.start();
  await bot.stop();
  const database = await openSqlite(bot.dataDir);
  const rows = Array.from({ length: 2500 }, (_, at) => {
    const value = {
      id: `e${at}`,
      at,
      order: 0,
      action: "spawned",
      userId: "1",
      place: { channelId: "2" },
      audiences: [],
    };
    return { key: value.id, value: at === 7 ? "{" : JSON.stringify({ value }) };
  });
  await database.adapters.audit.setMany(rows);
  await database.close();
  const { code, text } = await audit(bot);
  expect(text.match(/ spawned /g)).toHaveLength(2499);
  expect([code, text.includes("Left out 1 damaged row")]).toEqual([1, true]);
});
