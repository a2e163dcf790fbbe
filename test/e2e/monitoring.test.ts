import { exec } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { isSendTo, startWatched } from "../reliability/helpers.ts";
import { eventually, gate, startBot } from "../support/bot.ts";

const config = { http: { port: 0 } };
const addressOf = (bot) => bot.logs.findLast(({ address }) => address)?.address;

async function get(bot, path) {
  const response = await fetch(`http://127.0.0.1:${addressOf(bot).port}${path}`);
  return `${response.status} ${await response.text()}`.trim();
}

function runDockersCheck(bot) {
  const [, command] = /^HEALTHCHECK .* CMD (.*)/m.exec(readFileSync("Dockerfile", "utf8"));
  return promisify(exec)(command, { env: { PATH: process.env.PATH, BOBBIN_HTTP_PORT: addressOf(bot).port } });
}

test("/healthz fails while the gateway or the store does", async () => {
  const bot = await startWatched({ config, expectErrors: true });
  const says = (text) => eventually(async () => (await get(bot, "/healthz")) === text);
  expect(addressOf(bot).address).toBe("127.0.0.1");
  expect(await get(bot, "/healthz/?probe")).toBe("200 ok");
  expect(await get(bot, "/")).toMatch(/^404/);

  const thread = await bot.spawned();
  await bot.database.sql("CREATE TRIGGER broken BEFORE INSERT ON entries BEGIN SELECT RAISE(FAIL, 'bad sector'); END");
  bot.owner.say(thread, "next");
  await says("503 The database is failing.");
  expect(await get(bot, "/metrics")).toContain('bobbin_turns_total{status="success"} 1');
  await bot.database.sql("DROP TRIGGER broken");
  await says("200 ok");

  bot.discord.gateway.paused = true;
  bot.discord.gateway.disconnect(true);
  await says("503 Discord's gateway is not connected.");
  await expect(runDockersCheck(bot)).rejects.toMatchObject({ code: 1 });
  bot.discord.gateway.paused = false;
  await says("200 ok");
  await runDockersCheck(bot);
});

test("/metrics counts turns, spend, what waits and what Discord refuses, and names nobody", async () => {
  const held = gate();
  const script = async ({ prompt }) => {
    if (prompt.includes("hold")) await held.opened;
    return { text: "private words", usage: { input: 1000, output: 200 } };
  };
  const bot = await startBot({ config, script });
  const shows = (...lines) =>
    eventually(
      async () => expect((await get(bot, "/metrics")).split("\n")).toEqual(expect.arrayContaining(lines)) && true,
    );
  const thread = await bot.spawned("private task");
  await shows(
    'bobbin_turns_total{status="success"} 1',
    "bobbin_turn_duration_seconds_count 1",
    'bobbin_tokens_total{kind="input"} 1000',
    'bobbin_tokens_total{kind="output"} 200',
    "bobbin_cost_usd_total 0.002",
    "bobbin_queue_depth 0",
    "bobbin_unsent_posts 0",
  );

  bot.owner.say(thread, "hold");
  await eventually(() => bot.model.requests.length === 2);
  bot.owner.say(thread, "more");
  await shows('bobbin_busy_sessions{state="working"} 1', "bobbin_queue_depth 2");
  bot.discord.intercept((request) => (isSendTo(thread)(request) ? { status: 503 } : undefined));
  held.open();
  await shows("bobbin_unsent_posts 2", "bobbin_queue_depth 0");
  await eventually(async () =>
    expect(await get(bot, "/metrics")).toMatch(/^bobbin_discord_refusals_total\{status="503"\} \d+$/m),
  );
  expect(await get(bot, "/metrics")).not.toMatch(/private|owner|\d{17}"|agent:/);
});

test("no port is open by default, and one that is taken does not keep the bot offline", async () => {
  const first = await startBot();
  expect(addressOf(first)).toBeUndefined();
  const port = new URL(first.model.baseUrl).port;
  const second = await startBot({ config, env: { BOBBIN_HTTP_PORT: ` ${port} ` }, expectErrors: true });
  expect(second.errors()).toEqual([expect.stringMatching(/EADDRINUSE.*BOBBIN_HTTP_PORT/)]);
  await second.spawned();
});
