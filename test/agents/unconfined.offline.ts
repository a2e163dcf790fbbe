import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { BuiltBot, botForTest } from "./built-bot.ts";
import { chosenAgents, stepsOfOneConversation } from "./offline.ts";
import {
  openTerminal,
  postFileUnasked,
  recall,
  useServerAfterOneApproval,
  WITH_A_SERVER,
  WITH_PROMPT,
} from "./shared-steps.ts";

const UNCONFINED = { acp: { sandbox: false }, mcp: WITH_A_SERVER };

describe.each(chosenAgents())("$id, unconfined", (agent) => {
  const said = agent.id in WITH_PROMPT ? "apple, pear" : "apple";
  let bot: BuiltBot;
  stepsOfOneConversation(() => bot);
  beforeAll(async () => {
    bot = await BuiltBot.create(agent, UNCONFINED);
    await bot.start();
  });

  /** Gives all that its thread showed. */
  async function converse(options: object): Promise<string> {
    await bot.spawn(options);
    await bot.shows(/\*\*(success|error)\*\*/);
    await bot.run("acp close");
    return bot.texts();
  }

  test("posts a file unasked", async () => {
    await bot.spawn({ task: "[[say apple]]" });
    await bot.shows(/\*\*success\*\*/);
    await postFileUnasked(bot);
  });

  test("keeps its conversation across a restart, with a turn in its own CLI", async () => {
    if (agent.id in WITH_PROMPT) {
      const ask = await openTerminal(bot, agent, false);
      expect(await ask("[[say pear]]")).toContain("Said: pear");
    }
    await bot.restart();
    expect(await recall(bot)).toBe(said);
  });

  test("uses a server with the restored conversation's new credential", () => useServerAfterOneApproval(bot));

  test("its conversation, and no other of the operator's, is resumed confined, and then once more", async () => {
    const resume = [...(await bot.run("acp status")).matchAll(/`(ses_\w+|[\da-f-]{36})`/g)].at(-1)?.[1];
    await bot.run("acp close");
    await converse({ task: "[[say quince]]" });
    bot.reconfigure((config) => ({ ...config, mcp: undefined, acp: { ...config.acp, sandbox: undefined } }));
    await bot.restart();

    if (agent.id !== "gemini")
      expect((await bot.discord.owner.command(bot.discord.general, "acp sessions")).content).toContain(resume);
    expect(await converse({ resume, task: "[[say plum]]" })).toMatch(/sandboxed.*Said: plum/s);
    expect(await converse({ resume, task: "[[recall]]" })).toContain(`Recalled: ${said}, plum`);
    const search = spawnSync("grep", ["-rlF", "say quince", join(bot.env.HOME, ".bobbin/sandbox")], {
      encoding: "utf8",
    });
    expect([search.status, search.stdout]).toEqual([1, ""]);
  });
});

test.for(chosenAgents("gemini"))("gemini's thread says why it has no servers", async (agent) => {
  const { GEMINI_CLI_TRUST_WORKSPACE: _, ...env } = agent.config.env;
  const bot = await botForTest({ ...agent, config: { ...agent.config, env } }, UNCONFINED);
  await bot.start();
  await bot.spawn({ task: "[[say apple]]" });
  await bot.shows(/\*\*success\*\*/);
  await bot.shows(/has left out the MCP servers.*folder that it trusts/);
});
