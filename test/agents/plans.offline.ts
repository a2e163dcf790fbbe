import { afterAll, expect, test } from "vitest";
import { botForTest } from "./built-bot.ts";
import { isChosen, model } from "./offline.ts";
import { realAgents } from "./real-agents.ts";
import { withSystemMessages } from "./system-messages.ts";

const proxy = await withSystemMessages(model.url);
afterAll(() => void proxy.server.close());

const OWN_PLAN_MODE = { claude: ["acp mode", { value: "plan" }], codex: ["acp command", { name: "plan" }] };

test.for(realAgents(proxy.url).filter((agent) => agent.id in OWN_PLAN_MODE && isChosen(agent)))(
  "$id cannot write until its plan is approved after a kill, and its own plan mode ends in the same button",
  async (agent) => {
    const bot = await botForTest(agent);
    const { owner } = bot.discord;
    bot.addProject({ "cart.txt": "wrong\n" }, { agent: agent.id, check: "grep -x right cart.txt" });
    await bot.start();

    await bot.spawn({ task: "[[plan echo right > cart.txt]]" }, "plan");
    const card = await bot.shows(/The plan is ready/);
    expect(bot.texts()).toContain("1. Run `echo right > cart.txt`\n2. It was read-only");
    await bot.stop("SIGKILL");
    await bot.start();
    await owner.click(card, "Approve plan");
    await bot.shows(/\*\*Ready to merge\*\* <@.*1 file.*Check passed/s);

    await bot.run(...OWN_PLAN_MODE[agent.id]);
    bot.say("[[propose touch second]]");
    const own = await bot.shows(/The plan is ready/);
    await bot.shows(/^## Steps\n1\. Run `touch second`/);
    await owner.click(own, "Approve plan");
    await bot.shows(/\*\*Ready to merge\*\* <@.*2 files/s);
    expect(bot.texts()).not.toMatch(/✋|\*\*(error|unknown)\*\*/);
  },
);
