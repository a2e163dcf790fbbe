import { expect, test } from "vitest";
import { SCRIPTED_AGENT, startAcpBot } from "./acp-bot.ts";

/** The scripted agent under a built-in agent's name. */
async function startAs(id, flags = [], env = {}) {
  const started = await startAcpBot();
  const agent = { command: process.execPath, args: [SCRIPTED_AGENT, ...flags] };
  const agents = { [id]: { ...agent, env: { SCRIPTED_HOME: started.home, ...env } } };
  started.configure({ acp: { defaultAgent: id, allowedAgents: [id], agents } });
  await started.bot.restart();
  return started;
}

test.each([
  ["codex", "OPENAI_API_KEY", "api-key"],
  ["codex", "CODEX_API_KEY", "api-key"],
  ["gemini", "GEMINI_API_KEY", "gemini-api-key"],
])("%s logs in with %s, for a new session, a restored one and a list", async (id, variable, methodId) => {
  const { bot, spawned, exchange, calls } = await startAs(id, [`--auth=${methodId}`], { [variable]: "a-key" });
  const thread = await spawned("[[say apple]]");
  await bot.restart();
  await exchange(thread, "[[recall]]", "Recalled: apple");
  expect(await bot.run(bot.general, "acp sessions")).not.toContain("needs a login");
  expect(calls("authenticate").map(({ params }) => params)).toEqual(Array(3).fill({ methodId }));
});

test("a login that works is not replaced by the key", async () => {
  const { spawned, calls } = await startAs("codex", [], { OPENAI_API_KEY: "a-key" });
  await spawned("[[say apple]]");
  expect(calls("authenticate")).toEqual([]);
});

test.each([
  ["codex", "--auth=api-key", "OPENAI_API_KEY"],
  ["claude", "--needs-login", "ANTHROPIC_API_KEY"],
])("doctor names the key that %s refuses, and does not advise setting it", async (id, flag, variable) => {
  const { bot } = await startAs(id, [flag], { [variable]: "wrong" });
  const report = await bot.run(bot.general, "acp doctor");
  expect(report).toContain(`the key in \`acp.agents.${id}.env.${variable}\``);
  expect(report).not.toContain("put its API key");
});

test.each(["", "401"])("a lapsed login (%s) shows the login command, and the next message is answered", async (how) => {
  const { spawned, exchange, living } = await startAs("codex");
  const thread = await spawned("[[say apple]]");
  await exchange(
    thread,
    `[[lapse ${how}]]`,
    /needs a login.*could not be refreshed.*`codex-acp cli login --device-auth`/,
  );
  expect(living()).toEqual([]);
  await exchange(thread, "[[recall]]", "Recalled: apple");
});

test("another failed request of codex is no lapsed login", async () => {
  const { bot, spawn } = await startAs("codex");
  await bot.shows(await spawn("[[lapse 503]]"), "answered with an error");
});

test("a saved key that has lapsed is replaced by the one in the config", async () => {
  const { bot, spawn, calls } = await startAs("codex", [], { OPENAI_API_KEY: "a-key" });
  await bot.shows(await spawn("[[lapse]]"), "needs a login");
  expect(calls("authenticate")).toHaveLength(1);
});

test("tokens of only a turn's last call are shown as a lower bound, in every sum", async () => {
  const { bot, spawned } = await startAs("opencode");
  const thread = await spawned("[[tool Search]] [[say Found.]] [[tokens 1000 20]]");
  expect((await bot.shows(thread, "**success**")).content).toContain("at least 1K tokens in, 20 out");
  expect((await bot.run(thread, "usage")).match(/(at least )?1K tokens/g)).toEqual(Array(3).fill("at least 1K tokens"));
});
