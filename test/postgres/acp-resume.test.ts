import { join } from "node:path";
import { expect, test } from "vitest";
import { SCRIPTED_AGENT } from "../e2e/acp-bot.ts";
import { startCluster } from "./cluster.ts";

test("a session that one worker has resumed is refused to another", async () => {
  const { bot } = await startCluster({
    config: ({ folder }) => {
      const env = { SCRIPTED_HOME: join(folder, "agent") };
      const scripted = { command: process.execPath, args: [SCRIPTED_AGENT], env };
      return { acp: { defaultAgent: "scripted", agents: { scripted } } };
    },
  });
  const first = await bot.spawned("[[say pear]]", {}, { command: "acp spawn" });
  const [resume] = /(?<=Its session: `)[^`]+/.exec(await bot.run(first, "acp status"));
  await bot.run(first, "acp close");

  // The first makes its worker the busier one, so the second goes to the other.
  const options = { resume, thread: false, task: "[[hang]]" };
  expect(await bot.run(bot.general, "acp spawn", options)).toMatch(/^Started/);
  expect(await bot.run(bot.general, "acp spawn", options)).toContain("in use");
});
