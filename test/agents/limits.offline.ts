import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { DiscordStandIn } from "../../playground/discord/stand-in.ts";
import { BuiltBot } from "./built-bot.ts";
import { realAgents } from "./real-agents.ts";
import { startScriptedModel } from "./scripted-model.ts";

const chosen = process.env.BOBBIN_AGENTS?.split(",");
if (!chosen || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Real agents run only without a network. Use `npm run test:agents`.");
}

const LIMIT_SECONDS = 20;
const model = await startScriptedModel();
afterAll(() => model.stop());

/** How each vendor refuses a plan that is used up until `reset`, in Unix seconds. */
const REFUSALS = {
  claude: (reset) => ({
    headers: {
      "x-should-retry": "false",
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": reset,
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      "anthropic-ratelimit-unified-5h-status": "rejected",
      "anthropic-ratelimit-unified-5h-utilization": "1",
      "anthropic-ratelimit-unified-5h-reset": reset,
    },
    body: { type: "error", error: { type: "rate_limit_error", message: "Rate limited" } },
  }),
  codex: (reset) => ({
    headers: {
      "x-codex-primary-used-percent": "100",
      "x-codex-primary-window-minutes": "300",
      "x-codex-primary-reset-at": reset,
    },
    body: { error: { type: "usage_limit_reached", message: "Limit reached", plan_type: "plus", resets_at: reset } },
  }),
};

/** Stands in front of the model, and begins to refuse at the first request that holds a tool's result. */
async function startLimit(id) {
  const limit = { url: "", reset: 0 };
  const server = createServer(async (request, response) => {
    const sent = await text(request);
    if (/"(tool_result|function_call_output)"/.test(sent)) limit.reset ||= Math.ceil(Date.now() / 1000) + LIMIT_SECONDS;
    if (Date.now() < limit.reset * 1000) {
      const { headers, body } = REFUSALS[id](limit.reset);
      return response.writeHead(429, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    }
    const answer = await fetch(model.url + request.url, { method: "POST", body: sent });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "" });
    response.end(await answer.text());
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  limit.url = `http://127.0.0.1:${Object(server.address()).port}`;
  return limit;
}

test.for(chosen.filter((id) => id in REFUSALS))(
  "%s is parked in the middle of its work, and goes on at the reset",
  { timeout: 180_000 },
  async (id) => {
    const limit = await startLimit(id);
    const agent = realAgents(limit.url).find((each) => each.id === id);
    // claude knows a plan's limits only with a subscription's token.
    const { ANTHROPIC_API_KEY: key, ...env } = agent.config.env;
    if (key) agent.config.env = { ...env, CLAUDE_CODE_OAUTH_TOKEN: key };
    const discord = await DiscordStandIn.start();
    const bot = new BuiltBot(discord, agent, { sandbox: true });
    const texts = () => discord.messages(discord.threads()[0]?.id ?? "").map(({ content }) => content);
    onTestFinished(async () => {
      if (process.env.BOBBIN_SHOW_THREAD) console.log(texts());
      await bot.remove();
      await discord.close();
    });
    const shows = (wanted) => discord.waitFor(() => texts().find((each) => wanted.test(each)), 60_000);
    await bot.start();

    await discord.owner.command(discord.general, "acp spawn", { task: "[[do echo x >> runs]]" });
    expect(await shows(/usage limit|\*\*(error|success)\*\*/)).toContain(`by itself at <t:${limit.reset}:f>`);
    expect(bot.processes()).toEqual([]);
    expect((await discord.owner.command(discord.general, "usage")).content).toContain("0% left");

    expect(await shows(/\*\*(error|success|unknown)\*\*/)).toContain("success");
    expect(texts().join("\n")).toContain("The command is over.");
    expect(texts().filter((each) => each.includes("limit"))).toHaveLength(1);
    expect(readFileSync(join(bot.workspace, "runs"), "utf8")).toBe("x\n");
    expect(bot.errors()).toEqual([]);
  },
);
