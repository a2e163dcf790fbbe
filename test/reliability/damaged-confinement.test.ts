import { expect, test } from "vitest";
import { SCRIPTED_AGENT } from "../e2e/acp-bot.ts";
import { startWatched } from "./helpers.ts";

const acp = { defaultAgent: "scripted", agents: { scripted: { command: process.execPath, args: [SCRIPTED_AGENT] } } };

test.each([true, false])("a damaged session that is reset stays as confined as it was: %s", async (sandbox) => {
  const bot = await startWatched({ config: { acp: { ...acp, sandbox } }, expectErrors: true });
  const thread = await bot.spawn(undefined, {}, { command: "acp spawn" });
  await bot.idle();
  await bot.database.sql("UPDATE sessions SET value = substr(value, 2) WHERE key IN (SELECT key FROM bindings)");
  bot.configure({ acp });
  await bot.restart();
  expect(await bot.run(thread, "session reset")).toContain("Its record was damaged");
  expect((await bot.run(thread, "session status")).includes(", sandboxed")).toBe(sandbox);
});
