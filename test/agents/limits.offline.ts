import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { botForTest } from "./built-bot.ts";
import { chosenAgents, model } from "./offline.ts";
import { realAgents } from "./real-agents.ts";

const LIMIT_SECONDS = 20;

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

test.for(chosenAgents(...Object.keys(REFUSALS)))(
  "$id is parked in the middle of its work, and goes on at the reset",
  async ({ id }) => {
    const limit = await startLimit(id);
    const agent = realAgents(limit.url).find((each) => each.id === id);
    // claude knows a plan's limits only with a subscription's token.
    const { ANTHROPIC_API_KEY: key, ...env } = agent.config.env;
    if (key) agent.config.env = { ...env, CLAUDE_CODE_OAUTH_TOKEN: key };
    const bot = await botForTest(agent, { acp: { sandbox: true } });
    await bot.start();

    await bot.spawn({ task: "[[do echo x >> runs]]" });
    const notice = await bot.shows(/usage limit|\*\*(error|success)\*\*/);
    expect(notice.content).toContain(`by itself at <t:${limit.reset}:f>`);
    expect(bot.processes()).toEqual([]);
    expect((await bot.discord.owner.command(bot.discord.general, "usage")).content).toContain("0% left");

    expect((await bot.shows(/\*\*(error|success|unknown)\*\*/)).content).toContain("success");
    expect(bot.texts()).toContain("The command is over.");
    expect(bot.messages().filter(({ content }) => content.includes("limit"))).toHaveLength(1);
    expect(readFileSync(join(bot.workspace, "runs"), "utf8")).toBe("x\n");
  },
);
