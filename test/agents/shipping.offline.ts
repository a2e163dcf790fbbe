import { readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { DiscordStandIn } from "../../playground/discord/stand-in.ts";
import { git, makeRepository } from "../support/project.ts";
import { BuiltBot } from "./built-bot.ts";
import { realAgents } from "./real-agents.ts";
import { startScriptedModel } from "./scripted-model.ts";

const chosen = process.env.BOBBIN_AGENTS?.split(",");
if (!chosen || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Real agents run only without a network. Use `npm run test:agents`.");
}

const model = await startScriptedModel();
afterAll(() => model.stop());

const FILES = {
  "cart.txt": "wrong\n",
  "AGENTS.md": "Prices are in farthings.\n",
  // The push shows that the agent is confined: only Bobbin can write to the remote.
  "mend.sh": "echo right > cart.txt; git commit -qam Own; git push -q origin HEAD:main",
};

test.for(realAgents(model.url).filter(({ id }) => ["claude", "gemini"].includes(id) && chosen.includes(id)))(
  "$id goes confined from a mention to a commit on the base",
  async (agent) => {
    const discord = await DiscordStandIn.start();
    const bot = new BuiltBot(discord, agent);
    onTestFinished(async () => {
      await bot.remove();
      await discord.close();
    });
    const { checkout, remote } = makeRepository(bot.folder, { files: FILES });
    const shop = { source: checkout, channels: [discord.general], agent: agent.id, check: "grep -x right cart.txt" };
    const config = join(bot.folder, "bobbin.json5");
    writeFileSync(config, JSON.stringify({ ...JSON.parse(readFileSync(config, "utf8")), projects: { shop } }));
    await bot.start();

    const { owner } = discord;
    const { id: thread } = owner.say(discord.general, `<@${discord.botId}> [[do sh mend.sh]]`);
    const messages = () => (discord.channel(thread) ? discord.messages(thread) : []);
    const texts = () =>
      messages()
        .map(({ content }) => content)
        .join("\n");
    async function shows(wanted) {
      await discord.waitFor(() => wanted.test(texts()) || /\*\*error\*\*|✋|Not merged/.test(texts()), 60_000);
      expect(texts()).toMatch(wanted);
    }
    await shows(/sandboxed.*\*\*Ready to merge\*\*.*Check passed/s);
    expect(git(remote, "log", "--format=%s", "main")).toBe("Begin");
    const asked = JSON.stringify(model.getRequests());
    for (const words of ["[Briefing from Bobbin]", "Prices are in farthings."]) expect(asked).toContain(words);

    await owner.submitModal(await owner.click(messages().at(-1), "Merge"), { message: "Mend the cart" });
    await shows(/\*\*Merged\*\*/);
    expect(texts()).toContain(git(remote, "rev-parse", "--short=7", "main"));
    expect(git(remote, "log", "--format=%s", "main")).toBe("Mend the cart\nBegin");
    expect(git(remote, "log", "-1", "--format=%(trailers)", "main")).toMatch(new RegExp(`^Assisted-by: ${agent.id}`));
    expect(git(remote, "show", "main:cart.txt")).toBe("right");

    owner.say(thread, "[[say more]]");
    await shows(/Said: more/);
    expect(bot.errors()).toEqual([]);
  },
);
