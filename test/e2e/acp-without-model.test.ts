import { expect, test } from "vitest";
import { startAcpBot } from "./acp-bot.ts";

const noModel = (defaults = {}, rest = {}) => ({
  models: { providers: { local: undefined } },
  agents: { defaults: { model: undefined, ...defaults } },
  ...rest,
});

test("with no model, the coding agent answers mentions, until there is one", async () => {
  const { bot, exchange, configure } = await startAcpBot({ config: noModel() });
  expect(await bot.run(bot.general, "session status")).toContain("Agent: `scripted`");
  await exchange(bot.general, `${bot.mention} [[say pear]]`, "pear");
  await exchange(bot.general, `${bot.mention} [[recall]]`, "Recalled: pear");
  expect(await bot.run(bot.general, "acp model", { value: "large" })).toMatch(/large/i);
  await bot.run(bot.general, "session reset");
  await exchange(bot.general, `${bot.mention} [[recall]]`, /Recalled:\s*\n/);

  configure({});
  await bot.restart();
  expect(await bot.run(bot.general, "session status")).toContain("Model: `local/m`");
  await exchange(bot.general, `${bot.mention} hello`, "echo: hello");
});

test("with no model, a DM and a plain spawn go to the coding agent", async () => {
  const { bot, exchange } = await startAcpBot({ config: noModel() });
  await exchange(bot.owner.dm(), "[[say plum]]", "plum");
  await bot.shows(await bot.spawned("hello"), /^Echo: .*hello/s);
});

test.each([
  ["`exec`", noModel({}, { tools: { deny: ["exec"] } })],
  ["`sessions_spawn`", noModel({}, { tools: { deny: ["sessions_spawn"] } })],
])("a rule on %s that comes later keeps the coding agent from mentions and spawns", async (cause, config) => {
  const { bot, exchange, configure, calls } = await startAcpBot({ config: noModel() });
  await exchange(bot.general, `${bot.mention} [[say pear]]`, "pear");
  configure({ config });
  await bot.restart();
  expect((await exchange(bot.general, `${bot.mention} again`, "No model is set up")).content).toContain(cause);
  expect(await bot.run(bot.general, "acp spawn")).toContain(cause);
  expect(calls("initialize")).toHaveLength(1);
});
