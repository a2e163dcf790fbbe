import { expect, test } from "vitest";
import { startBot } from "../support/bot.ts";

test("the intro says that a session is sandboxed, within a phone's line", async () => {
  const bot = await startBot({ config: { agents: { defaults: { sandbox: { mode: "all" } } } } });
  const [intro] = bot.texts(await bot.spawned());
  expect(intro.replace(/-# |`/g, "").split("\n")[1]).toBe("Agent: main, sandboxed · local/m");
});
