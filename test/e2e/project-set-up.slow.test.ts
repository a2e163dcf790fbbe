import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { SCRIPTED_AGENT } from "./acp-bot.ts";

/** Its set-up runs until `release` is called. */
async function startSettingUp(agent) {
  const { bot, startTask } = await startProject({
    project: ({ folder }) => ({
      agent,
      sandbox: false,
      setup: `touch ${folder}/begun; test -e ${folder}/released || sleep 60`,
    }),
    config: (bot) => ({
      acp: { agents: { scripted: { command: process.execPath, args: [SCRIPTED_AGENT], env: { HOME: bot.folder } } } },
    }),
  });
  const thread = await startTask("mend the cart");
  await eventually(() => existsSync(join(bot.folder, "begun")));
  rmSync(join(bot.folder, "begun"));
  return { bot, thread, release: () => writeFileSync(join(bot.folder, "released"), "") };
}

test.each([
  ["a native agent", undefined],
  ["a coding agent", "scripted"],
])("a set-up that a restart cut short runs again, and %s gets the task", async (_, agent) => {
  const { bot, thread, release } = await startSettingUp(agent);
  await bot.stop();
  release();
  await bot.start();
  await bot.shows(thread, /echo:.*mend the cart/is);
  expect(existsSync(join(bot.folder, "begun"))).toBe(true);
});

test("/stop ends a set-up, and the next message runs it again", async () => {
  const { bot, thread, release } = await startSettingUp();
  expect(await bot.run(thread, "stop")).toContain("Stopped");
  release();
  bot.owner.say(thread, "go on");
  await bot.shows(thread, /echo:.*go on/s);
  expect(existsSync(join(bot.folder, "begun"))).toBe(true);
});

test("after a failed set-up, a message brings a coding agent the task too, and takes the button away", async () => {
  const { bot, startTask } = await startProject({
    project: ({ folder }) => ({ agent: "scripted", sandbox: false, setup: `test -e ${folder}/mended` }),
    config: (bot) => ({
      acp: { agents: { scripted: { command: process.execPath, args: [SCRIPTED_AGENT], env: { HOME: bot.folder } } } },
    }),
  });
  const thread = await startTask("mend the cart");
  await bot.shows(thread, "has not started");
  bot.owner.say(thread, "and now?");
  await bot.shows(thread, "has not started", 2);
  writeFileSync(join(bot.folder, "mended"), "");
  bot.owner.say(thread, "go on");
  await bot.shows(thread, /echo:.*mend the cart.*and now.*go on/is);
  // The card is drawn apart from the turn, and may lag behind its answer.
  await eventually(() => void expect(bot.texts(thread).join()).not.toContain("**Set-up failed**"));
});
