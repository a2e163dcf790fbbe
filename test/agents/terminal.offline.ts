import { exec } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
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

/** Turns the shown command, which opens a screen, into one that takes one prompt. */
const WITH_PROMPT = {
  claude: (line, more) => `${line} ${more} -p`,
  codex: (line) => line.replace(" resume ", " exec --skip-git-repo-check resume "),
  gemini: (line, more) => `${line} ${more} -m gemini-2.5-flash --yolo -p`,
  opencode: (line, more) => `${line} ${more} run`,
};

const cases = realAgents(model.url)
  .filter(({ id }) => id in WITH_PROMPT && chosen.includes(id))
  .flatMap((agent) => (agent.id === "codex" ? [false] : [false, true]).map((sandbox) => ({ ...agent, sandbox })));

test.for(cases)(
  "a turn in $id's own CLI is known in the thread (confined: $sandbox)",
  async ({ sandbox, ...agent }) => {
    const discord = await DiscordStandIn.start();
    const bot = new BuiltBot(discord, agent, { sandbox });
    onTestFinished(async () => {
      await bot.remove();
      await discord.close();
    });
    const thread = () => discord.threads()[0]?.id ?? "";
    const shows = (wanted) =>
      discord.waitFor(() => discord.messages(thread()).find(({ content }) => wanted.test(content)), 60_000);
    await bot.start();
    await discord.owner.command(discord.general, "acp spawn", { task: "[[say apple]]" });
    await shows(/\*\*success\*\*/);

    const { content } = await discord.owner.command(thread(), "acp terminal");
    expect(bot.processes()).toEqual([]);
    const line = WITH_PROMPT[agent.id](/```sh\n(.*)\n```/.exec(content)[1], sandbox ? "--" : "");
    // `bobbin terminal` takes the agent's variables from the config.
    const env = { ...bot.env, ...(!sandbox && agent.config.env) };
    const ask = (prompt) => promisify(exec)(`${line} '${prompt}' </dev/null`, { env });
    expect((await ask("[[say pear]]")).stdout).toContain("Said: pear");

    if (sandbox && agent.id === "opencode") {
      mkdirSync(join(bot.folder, "home/.ssh"));
      writeFileSync(join(bot.folder, "home/.ssh/dummy"), "planted");
      writeFileSync(join(bot.workspace, "steps.sh"), `cat ${bot.folder}/home/.ssh/dummy > key`);
      await ask("[[do sh steps.sh]]");
      expect(readFileSync(join(bot.workspace, "key"), "utf8")).toBe("");
    }

    discord.owner.say(thread(), "[[recall]]");
    expect((await shows(/Recalled:.*\n-#/)).content).toContain("Recalled: apple, pear");
    expect(bot.errors()).toEqual([]);
  },
);
