import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { StoredMessage } from "../../playground/discord/stand-in.ts";
import { processTable } from "../../src/workspace/processes/process-table.ts";
import { eventually, startBot } from "../support/bot.ts";

export const SCRIPTED_AGENT = fileURLToPath(new URL("../support/scripted-agent.mjs", import.meta.url));

type Bot = Awaited<ReturnType<typeof startBot>>;

interface Call {
  pid: number;
  method: string;
  params: Record<string, unknown>;
}

export interface Options {
  /** The scripted agent's flags. */
  flags?: string[];
  /** Merged into the config's `acp`. */
  acp?: { agents?: object; [key: string]: unknown };
  config?: object | ((bot: Bot) => object);
  script?: (request: { prompt: string; messages: { role: string; text: string }[] }) => unknown;
}

export interface AcpBot {
  bot: Bot;
  /** Where the agent keeps its sessions. */
  home: string;
  /** Takes effect at the bot's next start. */
  configure(options: Options): void;
  /** `/acp spawn`. Gives the thread. */
  spawn(task?: string, options?: object): Promise<string>;
  /** The same, once the run has succeeded. */
  spawned(task: string, options?: object): Promise<string>;
  /** Writes in the thread, and waits for a new message of the bot's that fits. */
  exchange(thread: string, text: string, wanted: string | RegExp): Promise<StoredMessage>;
  /** Lets the orders that wait for that file go on. */
  open(file: string): void;
  /** The thread between its intro and its announce, less the progress message, which only a slow turn gets. */
  said(thread: string): string[];
  /** What the agent's processes were sent, oldest first. */
  calls(method: string): Call[];
  /** Waits for the `nth` of them. */
  called(method: string, nth?: number): Promise<Call>;
  /** The agents, and the processes that they started, that are still alive. */
  living(): number[];
}

export const isAlive = (pid: number): boolean => processTable.find(pid)?.zombie === false;

/** The real bot with the scripted agent as its default coding agent. */
export async function startAcpBot(options: Options = {}): Promise<AcpBot> {
  const bot = await startBot({ script: options.script, start: false });
  const home = join(bot.folder, "agent");
  const log = join(home, "calls.jsonl");

  const configure = ({ flags = [], acp, config }: Options): void => {
    const scripted = { command: process.execPath, args: [SCRIPTED_AGENT, ...flags], env: { SCRIPTED_HOME: home } };
    bot.configure({
      ...(typeof config === "function" ? config(bot) : config),
      acp: { defaultAgent: "scripted", ...acp, agents: { scripted, ...acp?.agents } },
    });
  };
  const calls = (method: string): Call[] => {
    const lines = existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line): Call => JSON.parse(line)).filter((call) => call.method === method);
  };
  configure(options);
  await bot.start();

  return {
    bot,
    home,
    configure,
    calls,
    spawn: (task, more = {}) => bot.spawn(task, more, { command: "acp spawn" }),
    spawned: (task, more = {}) => bot.spawned(task, more, { command: "acp spawn" }),
    exchange(thread, text, wanted) {
      const fits = (seen: string): boolean => (typeof wanted === "string" ? seen.includes(wanted) : wanted.test(seen));
      const before = bot.texts(thread).filter(fits).length;
      bot.owner.say(thread, text);
      return bot.shows(thread, wanted, before + 1);
    },
    open(file) {
      mkdirSync(home, { recursive: true });
      writeFileSync(join(home, file), "");
    },
    said: (thread) =>
      bot
        .texts(thread)
        .slice(1)
        .filter((text) => !/^(-# Worked for|\S+ \*\*(Working|Waiting for a person|success)\*\*)/.test(text)),
    called: (method, nth = 1) => eventually(() => calls(method)[nth - 1] ?? false),
    living() {
      const children = calls("child").map(({ params }) => Number(params.pid));
      return [...calls("initialize").map(({ pid }) => pid), ...children].filter(isAlive);
    },
  };
}
