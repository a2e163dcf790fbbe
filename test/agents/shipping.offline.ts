import { expect, test } from "vitest";
import { git } from "../support/repository.ts";
import { botForTest, PATIENCE } from "./built-bot.ts";
import { chosenAgents, model } from "./offline.ts";

const CHECK = "grep -x right cart.txt";

test.for(chosenAgents("claude", "gemini"))(
  "$id goes confined from a mention to a commit on the base",
  async (agent) => {
    const files = {
      "cart.txt": "wrong\n",
      "AGENTS.md": "Prices are in farthings.\n",
      // The push shows that the agent is confined: only Bobbin can write to the remote.
      "mend.sh": "echo right > cart.txt; git commit -qam Own; git push -q origin HEAD:main",
    };
    const bot = await botForTest(agent);
    const { owner, general, botId } = bot.discord;
    const remote = bot.addProject(files, { agent: agent.id, check: CHECK });
    await bot.start();

    bot.thread = owner.say(general, `<@${botId}> [[do sh mend.sh]]`).id;
    const card = await bot.shows(/\*\*Ready to merge\*\*.*Check passed|\*\*error\*\*|✋/s);
    expect(bot.texts()).toMatch(/sandboxed.*\*\*Ready to merge\*\*.*Check passed/s);
    expect(git(remote, "log", "--format=%s", "main")).toBe("Begin");
    const asked = JSON.stringify(model.getRequests());
    for (const words of ["[Briefing from Bobbin]", "Prices are in farthings."]) expect(asked).toContain(words);

    await owner.submitModal(await owner.click(card, "Merge"), { message: "Mend the cart" });
    await bot.shows(/\*\*Merged\*\*|Not merged/);
    expect(bot.texts()).toContain(git(remote, "rev-parse", "--short=7", "main"));
    expect(git(remote, "log", "--format=%s", "main")).toBe("Mend the cart\nBegin");
    expect(git(remote, "log", "-1", "--format=%(trailers)", "main")).toMatch(new RegExp(`^Assisted-by: ${agent.id}`));
    expect(git(remote, "show", "main:cart.txt")).toBe("right");

    bot.say("[[say more]]");
    await bot.shows(/Said: more/);
  },
);

const entrants = chosenAgents("claude", "codex");

test.runIf(entrants.length === 2)(
  "claude and codex race confined, and the one that passes is kept and merged",
  async () => {
    const files = {
      "cart.txt": "wrong\n",
      // Both get one task, so the script tells them apart by their branch.
      "mend.sh": "case $(git branch --show-current) in */claude-*) echo right;; *) echo almost;; esac > cart.txt",
    };
    const bot = await botForTest(entrants);
    const { discord } = bot;
    const { owner, general } = discord;
    const remote = bot.addProject(files, { check: CHECK, fixAttempts: 0 });
    await bot.start();
    const shown = (channel, text) =>
      discord.waitFor(() => discord.messages(channel).findLast(({ content }) => content.includes(text)), PATIENCE);

    await owner.command(general, "race", { task: "[[do sh mend.sh]]", agents: "claude, codex" });
    await shown(general, "The race is over");
    const board = await shown(general, "**Race**");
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
  },
);
