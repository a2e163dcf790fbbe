import { existsSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { DiscordStandIn, type StoredMessage } from "../../playground/discord/stand-in.ts";
import { BuiltBot } from "./built-bot.ts";
import { agentsWithOnlyAKey, realAgents } from "./real-agents.ts";
import { startScriptedModel } from "./scripted-model.ts";

const PATIENCE = 60_000;
const LONG_COMMAND = "sleep 600";

const chosen = process.env.BOBBIN_AGENTS?.split(",");
if (!chosen || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Real agents run only without a network. Use `npm run test:agents`.");
}

const model = await startScriptedModel();
afterAll(() => model.stop());

test.for(agentsWithOnlyAKey(model.url).filter(({ id }) => chosen.includes(id)))(
  "$id logs in with the key in its environment",
  async (agent) => {
    const discord = await DiscordStandIn.start();
    const bot = new BuiltBot(discord, agent);
    onTestFinished(() => bot.remove().then(() => discord.close()));
    await bot.start();
    await discord.owner.command(discord.general, "acp spawn", { task: "[[say apple]]" });
    const texts = (): string =>
      discord
        .messages(discord.threads()[0]?.id ?? "")
        .map(({ content }) => content)
        .join("\n");
    await discord.waitFor(() => /\*\*(success|error)\*\*/.test(texts()), PATIENCE);
    expect(texts()).toMatch(/Said: apple.*\*\*success\*\*/s);
  },
);

// The steps of one conversation, in order.
describe.each(realAgents(model.url).filter(({ id }) => chosen.includes(id)))("$id", (agent) => {
  let discord: DiscordStandIn;
  let bot: BuiltBot;
  let thread = "";
  let broken = false;

  const posts = (): StoredMessage[] => discord.messages(thread).filter(({ author }) => author.id === discord.botId);
  const made = (name: string): boolean => existsSync(join(bot.workspace, name));

  /** Waits for a message that fits, among those after the last person's. */
  function shows(wanted: RegExp): Promise<StoredMessage> {
    return discord.waitFor(() => {
      const all = discord.messages(thread);
      const since = all.slice(all.findLastIndex(({ author }) => author.id !== discord.botId) + 1);
      return since.find(({ content }) => wanted.test(content));
    }, PATIENCE);
  }

  async function answer(command: string, button: string): Promise<void> {
    discord.owner.say(thread, `[[run ${command}]]`);
    const approval = await shows(/^✋ <@/);
    expect(approval.content).toContain(`\n${command}\n`);
    await discord.owner.click(approval, button);
  }

  async function startLongCommand(marker: string): Promise<void> {
    await answer(`touch ${marker}; ${LONG_COMMAND}`, "Allow once");
    await vi.waitFor(() => expect(bot.processes()).toContain(LONG_COMMAND), PATIENCE);
  }

  async function expectContext(): Promise<void> {
    discord.owner.say(thread, "[[recall]]");
    expect((await shows(/Recalled.*\n-#/s)).content).toMatch(/^Recalled: apple, pear\n-#/);
    expect(posts().filter(({ content }) => content.includes("Said: apple"))).toHaveLength(1);
  }

  beforeAll(async () => {
    discord = await DiscordStandIn.start();
    bot = new BuiltBot(discord, agent);
    await bot.start();
  });

  beforeEach(({ skip, onTestFailed }) => {
    skip(broken, "an earlier step failed");
    onTestFailed(() => {
      broken = true;
    });
  });

  afterAll(async () => {
    if (broken || process.env.BOBBIN_SHOW_THREAD) {
      for (const { author, content } of discord.messages(thread)) console.log(`${author.username}: ${content}`);
    }
    await bot.remove();
    await discord.close();
    expect(bot.errors()).toEqual([]);
  });

  test("spawn", async () => {
    const reply = await discord.owner.command(discord.general, "acp spawn", { task: "[[say apple]]" });
    thread = discord.threads()[0]?.id ?? "";
    expect(reply.content).toContain(`<#${thread}>`);
    await shows(/\*\*success\*\*/);
    expect(posts().map(({ content }) => content)).toContain("Said: apple");
  });

  test("follow-up", async () => {
    discord.owner.say(thread, "[[say pear]]");
    expect((await shows(/Said.*\n-#/s)).content).toMatch(/^Said: pear\n-#/);
  });

  test("a command allowed", async () => {
    await answer("touch allowed", "Allow once");
    await shows(/^The command is over\.\n-#/);
    expect(made("allowed")).toBe(true);
  });

  test("a command denied", async () => {
    await answer("touch denied", "Deny");
    await shows(/^(The command is over\.\n-#|-# Done)/);
    expect(made("denied")).toBe(false);
  });

  test.runIf(agent.id === "claude")("a command in plan mode is asked for too", async () => {
    await discord.owner.command(thread, "acp mode", { value: "plan" });
    await answer("touch planned", "Deny");
    await shows(/^The command is over\.\n-#/);
    expect(made("planned")).toBe(false);
    await discord.owner.command(thread, "acp mode", { value: "default" });
  });

  test("stop mid-command", async () => {
    await startLongCommand("stopped");
    await discord.owner.command(thread, "stop");
    await shows(/Stopped by/);
    expect(bot.processes()).toEqual([]);
    await expectContext();
  });

  test("bot restart with context kept", async () => {
    await bot.stop("SIGTERM");
    expect(bot.processes()).toEqual([]);
    await bot.start();
    await expectContext();
  });

  test("bot killed mid-command", async () => {
    await startLongCommand("killed");
    await bot.stop("SIGKILL");
    await bot.start();
    await shows(/\*\*unknown\*\*/);
    await vi.waitFor(() => expect(bot.processes()).toEqual([]), 10_000);
    await expectContext();
  });

  test("close with no process left", async () => {
    await startLongCommand("closed");
    expect((await discord.owner.command(thread, "acp close")).content).toContain("Closed");
    expect(bot.processes()).toEqual([]);
  });
});
