import { expect, test } from "vitest";
import { botForTest } from "./built-bot.ts";
import { chosenAgents } from "./offline.ts";

const OWN_TOOLS = { claude: "AskUserQuestion", codex: "request_user_input" };
const OPEN = /^✋ <@/;

test.for(chosenAgents(...Object.keys(OWN_TOOLS)))(
  "$id asks in its own way, and gets a tap, a message, and a tap after a kill",
  async (agent) => {
    const bot = await botForTest(agent);
    const { owner } = bot.discord;
    const order = `[[ask ${OWN_TOOLS[agent.id]}]]`;
    await bot.start();

    await bot.spawn({ task: order });
    const question = await bot.shows(/^✋ <@|\*\*success\*\*/s);
    expect(question.content).toContain(
      "**Which colour should the shed be?**\n1. Red: Paint it Red\n2. Blue: Paint it Blue",
    );
    await owner.click(question, "2. Blue");
    await bot.shows(/^Result: .*Blue/s);
    await bot.shows(/\*\*success\*\*/);

    bot.say(order);
    await bot.shows(OPEN);
    bot.say("Moss green");
    await bot.shows(/^Late: .*Moss green/s);

    bot.say(order);
    const last = await bot.shows(OPEN);
    await bot.stop("SIGKILL");
    await bot.start();
    await owner.click(last, "1. Red");
    await bot.shows(/^Late: .*Red/s);
    expect(bot.messages().filter(({ content }) => /^Late|\*\*(error|unknown)\*\*/.test(content))).toHaveLength(2);
  },
);
