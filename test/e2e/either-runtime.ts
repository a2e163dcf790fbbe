import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { call, hang } from "../support/bot.ts";
import { startAcpBot } from "./acp-bot.ts";

export const RUNTIMES = ["native", "acp"];

const TOOL_CALLS = {
  tool: (title) => call("write", { path: `${title}.txt`, content: "" }),
  edit: (path, ...words) => call("write", { path, content: `${words.join(" ")}\n` }),
  file: (path) => call("message", { path }),
  call: (name, ...json) => call(name, JSON.parse(json.join(" "))),
  run: (...words) => call("exec", { command: words.join(" ") }),
};

/** A model that obeys those of the scripted agent's `[[words]]` that make sense for both. */
function obedientModel(isOpen) {
  async function* textOf(orders, signal) {
    for (const [word, ...rest] of orders) {
      if (word === "say") yield rest.join(" ").replaceAll("\\n", "\n");
      if (word === "long") yield "".padEnd(Number(rest[0]), "word ");
      if (word === "hang") await hang();
      while (word === "until" && !isOpen(rest[0]) && !signal.aborted) await sleep(10);
    }
  }
  return ({ prompt, messages, signal }) => {
    const steps = [[]];
    for (const [, order] of prompt.matchAll(/\[\[(.*?)\]\]/gs)) {
      const words = order.split(" ");
      steps.at(-1).push(words);
      if (words[0] in TOOL_CALLS) steps.push([]);
    }
    if (steps[0].length === 0) return `Echo: ${prompt}`;
    const since = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
    const orders = steps[since.filter(({ role }) => role === "tool").length];
    const [last, ...rest] = orders.at(-1) ?? [];
    if (last === "fail") return { error: { status: 400, message: rest.join(" ") } };
    const usd = orders.find(([word]) => word === "cost")?.[1];
    const usage = usd && { input: 0, output: Number(usd) * 200_000 };
    return { text: textOf(orders, signal), usage, ...TOOL_CALLS[last]?.(...rest) };
  };
}

/** The real bot, where `spawn` starts a session of that runtime. Either kind obeys the same script words. */
export async function startWith(runtime, options = {}) {
  const script = obedientModel((name) => existsSync(join(acp.home, name)));
  const acp = await startAcpBot({ script, ...options, acp: { permissionMode: "approve-all" } });
  const { bot, exchange } = acp;
  const command = runtime === "acp" ? "acp spawn" : "subagents spawn";
  return {
    bot,
    exchange,
    spawn: (task, more = {}, how = {}) => bot.spawn(task, more, { command, ...how }),
    spawned: (task = "[[say Ready.]]", more = {}, how = {}) => bot.spawned(task, more, { command, ...how }),
    spawnReply: (task, more) => bot.owner.command(bot.general, command, { task, ...more }),
    open: acp.open,
    /** What the model or the agent was last given, for each time that it was asked. */
    prompts() {
      if (runtime === "acp") return acp.calls("session/prompt").map(({ params }) => params.prompt[0].text);
      return bot.model.requests.map(({ messages }) =>
        messages
          .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
          .map(({ text }) => text)
          .join("\n\n"),
      );
    },
    /** The images of the latest prompt, in base64. */
    images() {
      if (runtime === "acp")
        return acp
          .calls("session/prompt")
          .at(-1)
          .params.prompt.flatMap(({ data }) => data ?? []);
      const { content } = bot.model.requests.at(-1).body.messages.at(-1);
      return [...content].flatMap((part) => part.image_url?.url.split(",")[1] ?? []);
    },
    /** The bot's messages after the given one. */
    postsAfter: (message) => bot.posts(message.channel_id).filter(({ id }) => BigInt(id) > BigInt(message.id)),
  };
}
