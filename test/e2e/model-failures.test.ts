import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { echo, eventually, hang, startBot } from "../support/bot.ts";

const failure = (status, message, headers) => ({ error: { status, message, headers } });

/** Waits for a message while time passes quickly, so that the pauses between attempts cost none. */
async function showsInTime(bot, thread, text) {
  await eventually(() => {
    bot.clock.advance(SECOND / 10);
    return bot.texts(thread).some((shown) => shown.includes(text));
  });
  return bot.shows(thread, text);
}

/** A port that refuses connections. It is one end of an open connection, so no other test's server can take it. */
async function refusingPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const holder = connect({ host: "127.0.0.1", port: server.address().port, localAddress: "127.0.0.1" });
  onTestFinished(() => {
    holder.destroy();
    server.close();
  });
  await once(holder, "connect");
  return holder.localPort;
}

test("a reply that fails, is cut or goes silent is asked for again, and shows once", async () => {
  const steps = [() => failure(503), () => ({ text: "half an ans", cut: "socket" }), () => "whole"];
  const bot = await startBot({ script: () => steps.shift()() });
  const thread = await bot.spawn("task");
  await showsInTime(bot, thread, "**success**");
  expect(bot.texts(thread).filter((text) => /half|whole/.test(text))).toEqual(["whole"]);

  steps.push(
    hang,
    () => failure(429, "slow down", { "retry-after": "20" }),
    () => "at last",
  );
  bot.owner.say(thread, "more");
  await eventually(() => steps.length === 2);
  bot.clock.advance(2 * MINUTE);
  await showsInTime(bot, thread, "Waiting for its provider");
  bot.clock.advance(5 * SECOND);
  await bot.run(thread, "session status");
  expect(steps).toHaveLength(1);
  bot.clock.advance(15 * SECOND);
  await bot.shows(thread, "at last");
});

test("a model that fails names the cause and the fix, keeps its key secret, and the session lives", async () => {
  const apiKey = "a-key-that-must-not-show";
  const down = { baseUrl: `http://127.0.0.1:${await refusingPort()}/v1` };
  const bot = await startBot({
    config: { models: { retryMinutes: 0, providers: { local: { apiKey }, down } } },
  });
  let thread = await bot.spawn("task", { model: "down/m" });
  expect((await showsInTime(bot, thread, "**error**")).content).toContain("`models.providers.down.baseUrl`");

  for (const [step, attempts, fix] of [
    [failure(401, `Wrong key ${apiKey}`), 1, /HTTP 401.*Check `models.providers.local.apiKey`/],
    [failure(400, "API key not valid. Please pass a valid API key."), 1, "Check `models.providers.local.apiKey`"],
    [failure(404, "No such model"), 1, /No such model.*Check the model's name/],
    [failure(500), 3, /HTTP 500.*Try again later/],
  ]) {
    bot.model.requests.length = 0;
    bot.model.script = () => step;
    thread = await bot.spawn("task");
    expect(await showsInTime(bot, thread, "**error**")).toMatchObject({
      content: expect.stringMatching(fix),
      pinged: [bot.owner.id],
    });
    expect(bot.model.requests).toHaveLength(attempts);
    expect(JSON.stringify([bot.texts(thread), bot.logs])).not.toContain(apiKey);
  }
  bot.model.script = () => "mended";
  bot.owner.say(thread, "again");
  await bot.shows(thread, "mended");
});

test("a fallback takes the turn, past one that has no key, and the next turn starts at the primary", async () => {
  const bot = await startBot({
    script: (request) => (request.model === "m" ? failure(403) : echo(request)),
    config: { agents: { defaults: { model: { primary: "local/m", fallbacks: ["openai/x", "local/other"] } } } },
  });
  const thread = await bot.spawned("first");
  await bot.shows(thread, "`openai/x` failed, so `local/other` takes this turn");
  bot.model.script = echo;
  bot.owner.say(thread, "second");
  await bot.shows(thread, "echo: second");
  expect(bot.model.requests.map(({ model }) => model)).toEqual(["m", "other", "m"]);
});

test("a reply that is stopped is charged by estimate", async () => {
  async function* endless() {
    yield "word ".repeat(80);
    await hang();
  }
  const bot = await startBot({ script: () => ({ text: endless() }) });
  const thread = await bot.spawn("task");
  await bot.shows(thread, "word word");
  await bot.run(thread, "stop");
  expect((await bot.shows(thread, "**stopped**")).content).toMatch(/tokens in, 100 out · \$0\.00\d+/);
});
