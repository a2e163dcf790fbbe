import { writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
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

const KEY = "a-made-up-key-for-a-server";
const everything = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-everything/dist/index.js"));
const mcp = { servers: { all: { command: process.execPath, args: [everything, "stdio"], env: { API_KEY: KEY } } } };
const agents = chosen.map((id) => realAgents((id === "codex" ? forCodex : model).url).find((each) => each.id === id));

async function start(agent, sandbox) {
  const discord = await DiscordStandIn.start();
  const bot = new BuiltBot(discord, agent, { sandbox }, { mcp, subagents: { maxSpawnDepth: 2 } });
  const thread = () => discord.threads()[0]?.id ?? "";
  const messages = () => discord.messages(thread());
  onTestFinished(async () => {
    if (process.env.BOBBIN_SHOW_THREAD) console.log(messages().map(({ content }) => content));
    await bot.remove();
    await discord.close();
  });
  const shows = (wanted) => discord.waitFor(() => messages().find(({ content }) => wanted.test(content)), 90_000);
  await bot.start();
  await discord.owner.command(discord.general, "acp spawn", { task: "[[say apple]]" });
  await shows(/\*\*success\*\*/);
  return { discord, bot, messages, shows, say: (text) => discord.owner.say(thread(), text) };
}

const cases = agents.flatMap((agent) => [true, false].map((sandbox) => ({ ...agent, sandbox })));

test.for(cases)(
  "$id posts a file unasked, and uses a server after one approval (confined: $sandbox)",
  { timeout: 240_000 },
  async ({ sandbox, ...agent }) => {
    const { discord, bot, messages, shows, say } = await start(agent, sandbox);
    writeFileSync(join(bot.workspace, "report.txt"), "All is well.");
    say('[[call message {"text":"Here it is","path":"report.txt"}]]');
    expect((await shows(/^Result: .*\n-#|^✋/s)).content).toContain("Sent.");
    expect((await shows(/^Here it is/)).attachments).toMatchObject([{ filename: "report.txt", size: 12 }]);

    // After a restart, the restored conversation has a new credential.
    await bot.stop("SIGTERM");
    expect(bot.processes()).toEqual([]);
    await bot.start();
    say("[[call all__get-env {}]]");
    const approval = await shows(/^✋|^Result: no/);
    expect(approval.content).toContain("Use get-env of all");
    await discord.owner.click(approval, "Allow once");
    expect((await shows(/API_KEY/)).content).toMatch(/API_KEY\W+secret/);
    expect(JSON.stringify([messages(), model.getRequests()])).not.toContain(KEY);
    expect(JSON.stringify(messages())).not.toContain("left out the MCP servers");
    expect(bot.errors()).toEqual([]);
  },
);

test.for(agents)("a confined $id spawns a child, and is woken by its report", { timeout: 240_000 }, async (agent) => {
  const { bot, shows, say } = await start(agent, true);
  // The escapes keep the child's order from being taken for the parent's.
  say('[[call sessions_spawn {"runtime":"acp","label":"Helper","task":"\\u005b[say plum]\\u005d"}]]');
  await shows(/^Result: .*accepted/s);
  await shows(/^Woken by: Said: plum/);
  expect(bot.errors()).toEqual([]);
});

test.for(agents.filter(({ id }) => id === "gemini"))("gemini's thread says why it has no servers", async (agent) => {
  const { GEMINI_CLI_TRUST_WORKSPACE: _, ...env } = agent.config.env;
  const { shows } = await start({ ...agent, config: { ...agent.config, env } }, false);
  await shows(/has left out the MCP servers.*folder that it trusts/);
});
