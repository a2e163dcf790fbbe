import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { DiscordStandIn } from "../../playground/discord/stand-in.ts";
import { BuiltBot } from "./built-bot.ts";
import { realAgents } from "./real-agents.ts";
import { startScriptedModel } from "./scripted-model.ts";

const chosen = process.env.BOBBIN_AGENTS?.split(",");
if (!chosen || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Real agents run only without a network. Use `npm run test:agents`.");
}

const model = await startScriptedModel();
afterAll(() => model.stop());

test.for(realAgents(model.url).filter(({ id }) => chosen.includes(id)))(
  "$id resumes one of the operator's conversations confined, and then a confined one",
  async (agent) => {
    const discord = await DiscordStandIn.start();
    const bot = new BuiltBot(discord, agent, { sandbox: false });
    onTestFinished(() => bot.remove().then(() => discord.close()));
    /** Gives all that its thread showed, and what `/acp status` said. */
    async function converse(options: object): Promise<string> {
      const { content } = await discord.owner.command(discord.general, "acp spawn", options);
      const [, thread = ""] = /<#(\d+)>/.exec(content) ?? [];
      const texts = (): string =>
        discord
          .messages(thread)
          .map(({ content }) => content)
          .join("\n");
      await discord.waitFor(() => /\*\*(success|error)\*\*/.test(texts()), 60_000);
      const status = await discord.owner.command(thread, "acp status");
      await discord.owner.command(thread, "acp close");
      return `${texts()}\n${status.content}`;
    }
    await bot.start();
    const ids = /`(ses_\w+|[\da-f-]{36})`/g;
    const resume = [...(await converse({ task: "[[say apple]]" })).matchAll(ids)].at(-1)?.[1];
    await converse({ task: "[[say quince]]" });
    await bot.stop("SIGTERM");
    const file = join(bot.folder, "bobbin.json5");
    writeFileSync(file, readFileSync(file, "utf8").replace('"sandbox":false,', ""));
    await bot.start();

    if (agent.id !== "gemini")
      expect((await discord.owner.command(discord.general, "acp sessions")).content).toContain(resume);
    expect(await converse({ resume, task: "[[say pear]]" })).toMatch(/sandboxed.*Said: pear/s);
    expect(await converse({ resume, task: "[[recall]]" })).toContain("Recalled: apple, pear");
    const search = spawnSync("grep", ["-rlF", "say quince", join(bot.folder, "home/.bobbin/sandbox")], {
      encoding: "utf8",
    });
    expect([search.status, search.stdout]).toEqual([1, ""]);
    expect(bot.errors()).toEqual([]);
  },
);
