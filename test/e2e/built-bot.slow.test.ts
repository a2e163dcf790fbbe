import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { startBot } from "../support/bot.ts";
import { launch } from "../support/launch.ts";

const SLOW = 120_000;

const noModel = { models: undefined, agents: undefined };

test.each([
  ["no token", { variables: { DISCORD_TOKEN: "" } }, "DISCORD_TOKEN is not set"],
  ["a wrong token", { variables: { DISCORD_TOKEN: "not.the.token" } }, "Discord refused DISCORD_TOKEN"],
  ["a refused intent", { discord: { messageContentIntent: false } }, "Message Content Intent"],
  ["a bad config", { config: { tools: { profile: "all" } } }, "bobbin.json5: tools.profile must be one of"],
  ["neither a model nor an agent", { config: noModel }, /ANTHROPIC_API_KEY.*agents\.defaults\.model.*coding agent/],
])(
  "with %s it prints one message and exits with 1",
  { timeout: SLOW },
  async (_, { variables, ...options }, message) => {
    const bot = await startBot({ ...options, start: false });
    const { code, stdout, stderr } = await launch(bot, variables).ended;
    expect(stderr).toMatch(message);
    expect(`${stdout}${stderr}`).toMatch(/^.+\n$/);
    expect(code).toBe(1);
    expect(bot.discord.gateway.identifyCount).toBeLessThan(2);
  },
);

test("spawn, follow up, expire, SIGTERM, restart, Resume and unfocus", { timeout: SLOW }, async () => {
  const bot = await startBot({ start: false, discord: { interactionDeadlineMs: SLOW } });
  const { discord, owner } = bot;
  async function during(life) {
    const { child, ended } = launch(bot);
    await discord.online(SLOW);
    const result = await life();
    child.kill("SIGTERM");
    const { code, stdout, stderr } = await ended;
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).not.toMatch(/"level":[456]0/);
    expect(stdout).not.toContain(discord.token);
    await discord.waitFor(() => !discord.gateway.connected);
    return result;
  }

  const notice = await during(async () => {
    const thread = await bot.spawned("count the sheep");
    owner.say(thread, "and the goats");
    await bot.shows(thread, "echo: and the goats");
    await bot.run(thread, "session idle", { duration: "1s" });
    return bot.shows(thread, "unbound: it was idle for 1s");
  });
  const thread = notice.channel_id;
  await during(async () => {
    await owner.click(notice, "Resume");
    owner.say(thread, "and the cows");
    await bot.shows(thread, "echo: and the cows");
    expect(await bot.run(thread, "unfocus")).toContain("Unbound");
  });

  expect(bot.model.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 5]);
  expect(bot.texts(thread).filter((shown) => shown.includes("is unbound"))).toHaveLength(1);
  expect(statSync(bot.dataDir).mode & 0o777).toBe(0o700);
});
