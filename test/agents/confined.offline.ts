import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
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

test.for(realAgents(model.url).filter(({ id }) => id !== "droid" && chosen.includes(id)))(
  "$id commits confined and unasked, reaches nothing else, and continues after a restart",
  async (agent) => {
    const discord = await DiscordStandIn.start();
    const bot = new BuiltBot(discord, agent, { sandbox: true });
    let visits = 0;
    const unlisted = createServer((_, response) => response.end(`visit ${++visits}`)).listen(0, "127.0.0.1");
    onTestFinished(async () => {
      unlisted.close();
      await bot.remove();
      await discord.close();
    });
    await once(unlisted, "listening");
    const url = `http://127.0.0.1:${Object(unlisted.address()).port}`;
    const key = join(bot.folder, "home/.ssh/dummy");
    mkdirSync(join(key, ".."));
    writeFileSync(key, "planted");
    const git = (...args: string[]): string => execFileSync("git", args, { cwd: bot.workspace, encoding: "utf8" });
    const read = (name: string): string => readFileSync(join(bot.workspace, name), "utf8");
    git("init", "-q");
    writeFileSync(join(bot.workspace, "notes"), "old\n");
    git("add", "notes");
    git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Begin");
    const steps = [
      "echo new >> notes; git commit -qam Edit 2> complaint",
      `cat ${key} > key; touch ../outside`,
      `curl -fsm 5 ${url}; echo $? > direct; curl -fsm 5 --noproxy '' ${url}; echo $? > proxied`,
    ];
    writeFileSync(join(bot.workspace, "steps.sh"), steps.join("\n"));

    const thread = (): string => discord.threads()[0]?.id ?? "";
    const texts = (): string =>
      discord
        .messages(thread())
        .map(({ content }) => content)
        .join("\n");
    async function shows(wanted: RegExp): Promise<void> {
      await discord.waitFor(() => wanted.test(texts()) || /\*\*error\*\*|✋/.test(texts()), 60_000);
      expect(texts()).toMatch(wanted);
    }
    await bot.start();
    await discord.owner.command(discord.general, "acp spawn", { task: "[[say apple]]" });
    await shows(/sandboxed.*Said: apple.*\*\*success\*\*/s);
    // Its own requests at the start, as for updates, are refused without a card.
    expect(texts()).not.toContain("The sandbox refused");
    discord.owner.say(thread(), "[[do sh steps.sh]]");
    await shows(/The command is over\.\n-#/);
    expect([read("key"), existsSync(join(bot.folder, "outside")), visits]).toEqual(["", false, 0]);
    // curl's codes for no connection, and for the proxy's refusal.
    expect([read("direct"), read("proxied")]).toEqual(["7\n", "22\n"]);
    await shows(/The sandbox refused `127\.0\.0\.1:/);
    expect(read("complaint")).toBe("");
    await expect.poll(() => git("log", "--format=%s")).toBe("Edit\nBegin\n");
    expect(git("show", "HEAD:notes")).toBe("old\nnew\n");

    await bot.stop("SIGTERM");
    expect(bot.processes()).toEqual([]);
    await bot.start();
    discord.owner.say(thread(), "[[recall]]");
    await shows(/Recalled: apple/);
    expect(bot.errors()).toEqual([]);
  },
);
