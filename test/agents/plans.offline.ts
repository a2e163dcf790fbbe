import { readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { DiscordStandIn } from "../../playground/discord/stand-in.ts";
import { makeRepository } from "../support/project.ts";
import { BuiltBot } from "./built-bot.ts";
import { realAgents } from "./real-agents.ts";
import { startScriptedModel } from "./scripted-model.ts";
import { withSystemMessages } from "./system-messages.ts";

const chosen = process.env.BOBBIN_AGENTS?.split(",");
if (!chosen || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Real agents run only without a network. Use `npm run test:agents`.");
}

const model = await startScriptedModel();
const proxy = await withSystemMessages(model.url);
afterAll(() => {
  proxy.server.close();
  return model.stop();
});

const OWN_PLAN_MODE = { claude: ["acp mode", { value: "plan" }], codex: ["acp command", { name: "plan" }] };

test.for(realAgents(proxy.url).filter(({ id }) => id in OWN_PLAN_MODE && chosen.includes(id)))(
  "$id cannot write until its plan is approved after a kill, and its own plan mode ends in the same button",
  { timeout: 240_000 },
  async (agent) => {
    const discord = await DiscordStandIn.start();
    const bot = new BuiltBot(discord, agent);
    const { owner } = discord;
    const thread = () => discord.threads()[0]?.id ?? "";
    const messages = () => discord.messages(thread());
    onTestFinished(async () => {
      if (process.env.BOBBIN_SHOW_THREAD) console.log(messages().map(({ content }) => content));
      await bot.remove();
      await discord.close();
    });
    const shows = (wanted) => discord.waitFor(() => messages().find(({ content }) => wanted.test(content)), 45_000);
    const { checkout } = makeRepository(bot.folder, { files: { "cart.txt": "wrong\n" } });
    const shop = { source: checkout, channels: [discord.general], agent: agent.id, check: "grep -x right cart.txt" };
    const config = join(bot.folder, "bobbin.json5");
    writeFileSync(config, JSON.stringify({ ...JSON.parse(readFileSync(config, "utf8")), projects: { shop } }));
    await bot.start();

    await owner.command(discord.general, "plan", { task: "[[plan echo right > cart.txt]]" });
    const card = await shows(/The plan is ready/);
    expect(
      messages()
        .map(({ content }) => content)
        .join(),
    ).toContain("1. Run `echo right > cart.txt`\n2. It was read-only");
    await bot.stop("SIGKILL");
    await bot.start();
    await owner.click(card, "Approve plan");
    await shows(/\*\*Ready to merge\*\* <@.*1 file.*Check passed/s);

    await owner.command(thread(), ...OWN_PLAN_MODE[agent.id]);
    owner.say(thread(), "[[propose touch second]]");
    const own = await shows(/The plan is ready/);
    await shows(/^## Steps\n1\. Run `touch second`/);
    await owner.click(own, "Approve plan");
    await shows(/\*\*Ready to merge\*\* <@.*2 files/s);
    expect(messages().filter(({ content }) => /✋|\*\*(error|unknown)\*\*/.test(content))).toEqual([]);
    expect(bot.errors()).toEqual([]);
  },
);
