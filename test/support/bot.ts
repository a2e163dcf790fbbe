import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { assemble } from "../../bin/assemble.ts";
import { DiscordStandIn } from "../../playground/discord/stand-in.ts";
import { ScriptedModel } from "../../playground/scripted-model.ts";
import { createLogger } from "../../src/base/log.ts";
import { deferred } from "../../src/base/waiting.ts";
import { loadSettings } from "../../src/config/load.ts";
import { TestClock } from "./clock.ts";
import { openTestDatabase } from "./database.ts";
import { fileWorkEnded } from "./file-work.ts";
// The bot loads these on demand. Loaded here, their cost is not charged to a file's first test.
import "@ai-sdk/openai-compatible";
import "../../commands/index.ts";
import "../../src/discord/front.ts";
import "../../src/runtimes/native/runtime.ts";

export { eventually } from "./eventually.ts";

/** The lines of a prompt that a person or a spawn wrote, without the headings. */
export const wordsOf = (prompt) => prompt.split("\n").filter((line) => line && !/^\[.*\]$/.test(line));

export const echo = ({ prompt }) => `echo: ${wordsOf(prompt).join(" | ")}`;

/** A model step that calls one tool. */
export const call = (name, input = {}) => ({ calls: [{ name, input }] });

/** A model reply that never comes. */
export const hang = () => new Promise(() => undefined);

/** Something that a script can wait for and a test can open. */
export function gate() {
  const { promise, resolve } = deferred();
  return { opened: promise, open: resolve };
}

function merge(base, extra) {
  if (!isSection(base) || !isSection(extra)) return extra;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(extra).map(([key, value]) => [key, merge(base[key], value)])),
  };
}
const isSection = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * The real bot, in this process, on real SQLite, against the stand-in and a scripted model. It is all removed when the
 * test ends, and the test fails if the bot logged an error, unless `expectErrors` is set.
 *
 * `config` (or a function of the harness, to use its ids) is merged over one with the model `local/m`, which costs $1
 * and $5 for a million tokens. `start: false` leaves starting to the test.
 */
export async function startBot({
  script = echo,
  config = {},
  env = {},
  discord: options,
  start = true,
  expectErrors = false,
} = {}) {
  const bot = new TestBot(await DiscordStandIn.start(options), await ScriptedModel.start(script), env);
  onTestFinished(async () => {
    await bot.stop();
    await Promise.all([bot.discord.close(), bot.model.close()]);
    rmSync(bot.folder, { recursive: true, force: true });
    if (!expectErrors && !bot.expectErrors) expect(bot.errors()).toEqual([]);
  });
  bot.configure(typeof config === "function" ? config(bot) : config);
  if (start) await bot.start();
  return bot;
}

class TestBot {
  clock = new TestClock();
  logs = [];
  folder = realpathSync(mkdtempSync(join(tmpdir(), "bobbin-test-")));
  dataDir = join(this.folder, "data");
  workspace = join(this.folder, "workspace");

  constructor(discord, model, env) {
    mkdirSync(this.workspace);
    this.discord = discord;
    this.model = model;
    this.owner = discord.owner;
    this.general = discord.general;
    this.mention = `<@${discord.botId}>`;
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      DISCORD_TOKEN: discord.token,
      DISCORD_API_URL: discord.apiUrl,
      BOBBIN_DATA_DIR: this.dataDir,
      LOG_LEVEL: "debug",
      ...env,
    };
  }

  /** Takes effect at the next start. */
  configure(config) {
    const models = ["m", "other"].map((id) => ({
      id,
      contextWindow: 128_000,
      cost: { input: 1, output: 5, cacheRead: 0.1 },
    }));
    const base = {
      models: { providers: { local: { baseUrl: this.model.baseUrl, models } } },
      agents: { defaults: { model: "local/m", workspace: this.workspace } },
      // Tests read the scripted agent's files from outside. A test of the default sets this to undefined.
      acp: { sandbox: false },
    };
    writeFileSync(join(this.folder, "bobbin.json5"), JSON.stringify(merge(base, config)));
  }

  /** `options` go to `assemble`. */
  async start(options = {}) {
    const settings = loadSettings(this.folder, this.env);
    const log = await createLogger(settings, { write: (line) => this.logs.push(JSON.parse(line)) });
    const readSettings = () => loadSettings(this.folder, this.env);
    const parts = { settings, readSettings, log, clock: this.clock, openDatabase: openTestDatabase };
    this.running = assemble({ role: "bot", ...parts, startedAt: Date.now(), ...options });
    await this.running.started;
  }

  /** With no grace, as a crash would: running turns are left to the next start. */
  async stop() {
    await this.running?.stop(0);
    await fileWorkEnded();
  }

  async restart() {
    await this.stop();
    await this.start();
  }

  errors() {
    return this.logs.filter(({ level }) => level >= 50).map(({ msg, err }) => `${msg} ${err?.stack ?? ""}`);
  }

  /** The bot's own messages in a channel, oldest first. */
  posts(channelId) {
    return this.discord
      .messages(channelId)
      .filter(({ author, type }) => author.id === this.discord.botId && type === 0);
  }

  texts(channelId) {
    return this.posts(channelId).map(({ content }) => content);
  }

  /** Waits for the `nth` message of the bot that holds the text or fits the pattern. */
  async shows(channelId, wanted, nth = 1) {
    const fits = ({ content }) => (typeof wanted === "string" ? content.includes(wanted) : wanted.test(content));
    try {
      return await this.discord.waitFor(() => this.posts(channelId).filter(fits)[nth - 1]);
    } catch (cause) {
      const seen = [...this.texts(channelId), ...this.errors()].join("\n---\n");
      throw new Error(`The channel never showed ${wanted}. It shows:\n${seen}`, { cause });
    }
  }

  /** Runs a slash command as the owner, and gives the reply's text. */
  async run(channelId, command, options = {}) {
    return (await this.owner.command(channelId, command, options)).content;
  }

  /** Spawns, and gives the new thread's id. */
  async spawn(task, options = {}, { command = "subagents spawn", by = this.owner, at = this.general } = {}) {
    const { content } = await by.command(at, command, task === undefined ? options : { task, ...options });
    const threadId = /^(?:Started|Queued) .* in <#(\d+)>/.exec(content)?.[1];
    if (!threadId) throw new Error(`The spawn opened no thread: ${content}`);
    return threadId;
  }

  /** Spawns, and waits for the run's announce, or the card that takes its place. */
  async spawned(task = "hello", ...rest) {
    const threadId = await this.spawn(task, ...rest);
    await this.shows(threadId, /\*\*success\*\*|^\*\*(No changes|Ready to merge)\*\* <@/);
    return threadId;
  }
}
