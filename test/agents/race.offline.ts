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

const ENTRANTS = ["claude", "codex"];
const FILES = {
  "cart.txt": "wrong\n",
  // Both get one task, so the script tells them apart by their branch.
  "mend.sh": "case $(git branch --show-current) in */claude-*) echo right;; *) echo almost;; esac > cart.txt",
};

test.skipIf(!ENTRANTS.every((id) => chosen.includes(id)))(
  "claude and codex race confined, and the one that passes is kept and merged",
  async () => {
    const discord = await DiscordStandIn.start();
    const agents = realAgents(model.url).filter(({ id }) => ENTRANTS.includes(id));
    const bot = new BuiltBot(discord, agents);
    onTestFinished(async () => {
      await bot.remove();
      await discord.close();
    });
    const { owner, general } = discord;
    const { checkout, remote } = makeRepository(bot.folder, { files: FILES });
    const shop = { source: checkout, channels: [general], check: "grep -x right cart.txt", fixAttempts: 0 };
    const config = join(bot.folder, "bobbin.json5");
    writeFileSync(config, JSON.stringify({ ...JSON.parse(readFileSync(config, "utf8")), projects: { shop } }));
    await bot.start();
    const shown = (channel, text) =>
      discord.waitFor(() => discord.messages(channel).findLast(({ content }) => content.includes(text)), 90_000);

    await owner.command(general, "race", { task: "[[do sh mend.sh]]", agents: ENTRANTS.join(", ") });
    await shown(general, "The race is over");
    const board = await shown(general, "**Race**");
    if (process.env.BOBBIN_SHOW_THREAD) console.log(board.content);
    expect(board.content).toMatch(
      /`claude`\*\* · Ready to merge\n✅ Check passed.*`codex`\*\* · Check failed\n❌ Check failed/s,
    );
    // codex reports no cost.
    expect(board.content).toMatch(/`codex`.*cost unknown/s);
    const [winner, loser] = [...board.content.matchAll(/<#(\d+)>/g)].map(([, id]) => id);

    // Every sandbox's arguments name the folders on PATH, whichever agent runs in it.
    const codexProcesses = () =>
      bot.processes().filter((line) => line.includes("codex/node_modules") && !line.includes("bwrap"));
    expect(codexProcesses()).not.toEqual([]);

    await owner.click(board, "Keep 1");
    await shown(loser, "**Discarded**");
    await owner.command(winner, "ship", { message: "Mend the cart" });
    await shown(winner, "**Merged**");
    expect(git(remote, "show", "main:cart.txt")).toBe("right");
    expect(codexProcesses()).toEqual([]);
    expect(bot.errors()).toEqual([]);
  },
  240_000,
);
