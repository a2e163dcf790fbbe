import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { BuiltBot, botForTest, PATIENCE } from "./built-bot.ts";
import { chosenAgents, isChosen, model, stepsOfOneConversation } from "./offline.ts";
import { agentsWithOnlyAKey } from "./real-agents.ts";

const LONG_COMMAND = "sleep 600";

test.for(agentsWithOnlyAKey(model.url).filter(isChosen))(
  "$id logs in with the key in its environment",
  async (agent) => {
    const bot = await botForTest(agent);
    await bot.start();
    await bot.spawn({ task: "[[say apple]]" });
    await bot.shows(/\*\*(success|error)\*\*/);
    expect(bot.texts()).toMatch(/Said: apple.*\*\*success\*\*/s);
  },
);

describe.each(chosenAgents())("$id, under the default config", (agent) => {
  let bot: BuiltBot;
  stepsOfOneConversation(() => bot);
  beforeAll(async () => {
    bot = await BuiltBot.create(agent);
    await bot.start();
  });

  const made = (name: string): boolean => existsSync(join(bot.workspace, name));

  async function answer(command: string, button: string): Promise<void> {
    bot.say(`[[run ${command}]]`);
    const approval = await bot.shows(/^✋ <@/);
    expect(approval.content).toContain(`\n${command}\n`);
    await bot.discord.owner.click(approval, button);
  }

  async function startLongCommand(marker: string): Promise<void> {
    await answer(`touch ${marker}; ${LONG_COMMAND}`, "Allow once");
    await vi.waitFor(() => expect(bot.processes()).toContain(LONG_COMMAND), PATIENCE);
  }

  async function expectContext(): Promise<void> {
    bot.say("[[recall]]");
    expect((await bot.shows(/Recalled.*\n-#/s)).content).toMatch(/^Recalled: apple, pear\n-#/);
    expect(bot.texts().match(/Said: apple/g)).toHaveLength(1);
  }

  test("spawn", async () => {
    await bot.spawn({ task: "[[say apple]]" });
    await bot.shows(/\*\*success\*\*/);
    expect(bot.messages().map(({ content }) => content)).toContain("Said: apple");
  });

  test("follow-up", async () => {
    bot.say("[[say pear]]");
    expect((await bot.shows(/Said.*\n-#/s)).content).toMatch(/^Said: pear\n-#/);
  });

  test("a command allowed", async () => {
    await answer("touch allowed", "Allow once");
    await bot.shows(/^The command is over\.\n-#/);
    expect(made("allowed")).toBe(true);
  });

  test("a command denied", async () => {
    await answer("touch denied", "Deny");
    await bot.shows(/^(The command is over\.\n-#|-# Done)/);
    expect(made("denied")).toBe(false);
  });

  test.runIf(agent.id === "claude")("a command in plan mode is asked for too", async () => {
    await bot.run("acp mode", { value: "plan" });
    await answer("touch planned", "Deny");
    await bot.shows(/^The command is over\.\n-#/);
    expect(made("planned")).toBe(false);
    await bot.run("acp mode", { value: "default" });
  });

  test("stop mid-command", async () => {
    await startLongCommand("stopped");
    await bot.run("stop");
    await bot.shows(/Stopped by/);
    expect(bot.processes()).toEqual([]);
    await expectContext();
  });

  test("bot restart with context kept", async () => {
    await bot.restart();
    await expectContext();
  });

  test("bot killed mid-command", async () => {
    await startLongCommand("killed");
    await bot.stop("SIGKILL");
    await bot.start();
    await bot.shows(/\*\*unknown\*\*/);
    await vi.waitFor(() => expect(bot.processes()).toEqual([]), 10_000);
    await expectContext();
  });

  test("close with no process left", async () => {
    await startLongCommand("closed");
    expect(await bot.run("acp close")).toContain("Closed");
    expect(bot.processes()).toEqual([]);
  });
});
