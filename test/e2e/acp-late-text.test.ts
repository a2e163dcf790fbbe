import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { startAcpBot } from "./acp-bot.ts";

test("what an agent writes after its turn is in the log, beside the next turn", async () => {
  const { bot, spawned, exchange, open } = await startAcpBot();
  const thread = await spawned("[[say done]] [[later over chatter]]");
  open("over");
  await bot.shows(thread, "Chatter 2");
  // Longer than an unused transcript stays in memory.
  bot.clock.advance(6 * MINUTE);
  await exchange(thread, "[[say pear]]", "pear");
  await bot.run(thread, "stop");
  await bot.restart();
  const { files } = await bot.owner.command(thread, "subagents log");
  for (const text of ["Chatter 1\n", "Chatter 2\n", "[[say pear]]"]) expect(String(files[0].data)).toContain(text);
});
