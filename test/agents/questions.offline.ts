import { networkInterfaces } from "node:os";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { DiscordStandIn } from "../../playground/discord/stand-in.ts";
import { BuiltBot } from "./built-bot.ts";
import { realAgents } from "./real-agents.ts";
import { startScriptedModel } from "./scripted-model.ts";
import { withToolNamespaces } from "./tool-namespaces.ts";

const chosen = process.env.BOBBIN_AGENTS?.split(",");
if (!chosen || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Real agents run only without a network. Use `npm run test:agents`.");
}

const model = await startScriptedModel();
const forCodex = await withToolNamespaces(model.url);
afterAll(() => {
  forCodex.server.close();
  return model.stop();
});

const OWN_TOOLS = { claude: "AskUserQuestion", codex: "request_user_input" };
const agents = chosen
  .filter((id) => id in OWN_TOOLS)
  .map((id) => realAgents((id === "codex" ? forCodex : model).url).find((each) => each.id === id));

test.for(agents)(
  "$id asks in its own way, and gets a tap, a message, and a tap after a kill",
  { timeout: 240_000 },
  async (agent) => {
    const discord = await DiscordStandIn.start();
    const bot = new BuiltBot(discord, agent);
    const thread = () => discord.threads()[0]?.id ?? "";
    const messages = () => discord.messages(thread());
    onTestFinished(async () => {
      if (process.env.BOBBIN_SHOW_THREAD) console.log(messages().map(({ content }) => content));
      await bot.remove();
      await discord.close();
    });
    const shows = (wanted) => discord.waitFor(() => messages().find(({ content }) => wanted.test(content)), 40_000);
    const order = `[[ask ${OWN_TOOLS[agent.id]}]]`;
    const OPEN = /^✋ <@/;
    await bot.start();

    await discord.owner.command(discord.general, "acp spawn", { task: order });
    const question = await shows(/^✋ <@|\*\*success\*\*/s);
    expect(question.content).toContain(
      "**Which colour should the shed be?**\n1. Red: Paint it Red\n2. Blue: Paint it Blue",
    );
    await discord.owner.click(question, "2. Blue");
    await shows(/^Result: .*Blue/s);
    await shows(/\*\*success\*\*/);

    discord.owner.say(thread(), order);
    await shows(OPEN);
    discord.owner.say(thread(), "Moss green");
    await shows(/^Late: .*Moss green/s);

    discord.owner.say(thread(), order);
    const last = await shows(OPEN);
    await bot.stop("SIGKILL");
    await bot.start();
    await discord.owner.click(last, "1. Red");
    await shows(/^Late: .*Red/s);
    expect(messages().filter(({ content }) => /^Late|\*\*(error|unknown)\*\*/.test(content))).toHaveLength(2);
    expect(bot.errors()).toEqual([]);
  },
);
