import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { call, startBot } from "../support/bot.ts";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
export const referenceServer = (name) =>
  pathOf(`../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
export const KEY = "a-made-up-key-for-a-server";

export const scripted = (bot, ...flags) => ({
  command: process.execPath,
  args: [pathOf("../support/scripted-mcp-server.mjs"), ...flags],
  env: { PIDS: join(bot.folder, "pids"), API_KEY: KEY },
  trustReadOnly: true,
});

export function pidsOf(bot) {
  const file = join(bot.folder, "pids");
  return existsSync(file) ? readFileSync(file, "utf8").trim().split("\n").map(Number) : [];
}

/** Calls the tool that a message names, with the JSON after it, and repeats the start of the result. */
export function callingScript({ prompt, messages, last }) {
  if (last.role === "tool" || messages.at(-2)?.role === "tool")
    return `result: ${messages.findLast(({ role }) => role === "tool").text.slice(0, 1500)}`;
  const [, name, input] = /^call (\S+) ?(.*)$/m.exec(prompt) ?? [];
  return name ? call(name, JSON.parse(input || "{}")) : "hi";
}

/** `servers` is a function of the bot. */
export async function startWithServers(servers, { config, ...options } = {}) {
  const bot = await startBot({
    script: callingScript,
    config: (each) => ({ ...config, mcp: { servers: servers(each) } }),
    ...options,
  });
  const thread = await bot.spawned();
  let results = 0;
  const say = (name, input = {}) => bot.owner.say(thread, `call ${name} ${JSON.stringify(input)}`);
  const result = async () => (await bot.shows(thread, /^result: /, ++results)).content;
  const use = (name, input) => {
    say(name, input);
    return result();
  };
  return { bot, thread, say, result, use, offered: () => bot.model.requests.at(-1).tools };
}
