import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { DiscordStandIn, type StoredMessage } from "../../playground/discord/stand-in.ts";
import { codeOf } from "../../src/base/errors.ts";
import { makeRepository } from "../support/repository.ts";
import type { RealAgent } from "./real-agents.ts";

const ERROR_LEVEL = 50;
export const PATIENCE = 90_000;

interface Options {
  acp?: object;
  subagents?: object;
  mcp?: object;
}

/** A bot for one test, not yet started. */
export async function botForTest(agent: RealAgent | RealAgent[], options?: Options): Promise<BuiltBot> {
  const bot = await BuiltBot.create(agent, options);
  onTestFinished(() => bot.remove());
  return bot;
}

/** `bobbin start` as a process of its own, with a scratch HOME and real agents on its PATH. */
export class BuiltBot {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "bobbin-agent-")));
  readonly workspace = join(this.folder, "workspace");
  readonly discord: DiscordStandIn;
  readonly env: Record<string, string>;
  /** The thread that the test is in. */
  thread = "";
  #process?: ChildProcess;
  #log = "";

  static async create(agent: RealAgent | RealAgent[], options: Options = {}): Promise<BuiltBot> {
    return new BuiltBot(await DiscordStandIn.start(), [agent].flat(), options);
  }

  private constructor(discord: DiscordStandIn, agents: RealAgent[], { acp, subagents, mcp }: Options) {
    const home = join(this.folder, "home");
    const config = {
      agents: { defaults: { workspace: this.workspace, subagents } },
      mcp,
      acp: { ...acp, agents: Object.fromEntries(agents.map(({ id, config }) => [id, config])) },
    };
    for (const folder of [home, this.workspace]) mkdirSync(folder);
    writeFileSync(join(this.folder, "bobbin.json5"), JSON.stringify(config));
    for (const [name, text] of agents.flatMap(({ files }) => Object.entries(files))) {
      mkdirSync(dirname(join(home, name)), { recursive: true });
      writeFileSync(join(home, name), text);
    }
    this.discord = discord;
    this.env = {
      PATH: [
        ...agents.map(({ id }) => `${process.env.BOBBIN_AGENTS_DIR}/${id}/node_modules/.bin`),
        process.env.PATH,
      ].join(":"),
      HOME: home,
      DISCORD_TOKEN: discord.token,
      DISCORD_API_URL: discord.apiUrl,
    };
  }

  /** Takes effect at the next start. */
  reconfigure(change: (config: { acp: object }) => object): void {
    const file = join(this.folder, "bobbin.json5");
    writeFileSync(file, JSON.stringify(change(JSON.parse(readFileSync(file, "utf8")))));
  }

  /** Makes #general the project of a new repository, and gives its remote. */
  addProject(files: Record<string, string>, project: object): string {
    const { checkout, remote } = makeRepository(this.folder, { files });
    const shop = { source: checkout, channels: [this.discord.general], ...project };
    this.reconfigure((config) => ({ ...config, projects: { shop } }));
    return remote;
  }

  async start(): Promise<void> {
    const args = [`${process.env.BOBBIN_BUILD}/bin/bobbin.js`, "start"];
    this.#process = spawn(process.execPath, args, {
      cwd: this.folder,
      env: this.env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.#process.stdout?.on("data", (data: Buffer) => {
      this.#log += data;
    });
    await this.discord.online(30_000);
  }

  async stop(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    if (this.#process?.kill(signal)) await once(this.#process, "exit");
    await this.discord.waitFor(() => !this.discord.gateway.connected);
  }

  /** Ends the bot, finds that no agent has outlived it, and starts it again. */
  async restart(): Promise<void> {
    await this.stop("SIGTERM");
    expect(this.processes()).toEqual([]);
    await this.start();
  }

  /** Fails if the bot has logged an error. */
  async remove(): Promise<void> {
    if (process.env.BOBBIN_SHOW_THREAD) console.log(this.texts());
    await this.stop("SIGTERM");
    await this.discord.close();
    rmSync(this.folder, { recursive: true, force: true });
    const entries = this.#log.split("\n").filter((line) => line.startsWith("{"));
    expect(entries.filter((line) => JSON.parse(line).level >= ERROR_LEVEL)).toEqual([]);
  }

  /** Runs a command that opens a thread, and goes there. */
  async spawn(options: object, command = "acp spawn"): Promise<void> {
    const { content } = await this.discord.owner.command(this.discord.general, command, options);
    expect(content).toMatch(/<#\d+>/);
    [this.thread] = /(?<=<#)\d+/.exec(content);
  }

  /** Gives the reply's text. */
  async run(command: string, options?: object): Promise<string> {
    return (await this.discord.owner.command(this.thread, command, options)).content;
  }

  say(text: string): void {
    this.discord.owner.say(this.thread, text);
  }

  messages(): StoredMessage[] {
    return this.discord.channel(this.thread) ? this.discord.messages(this.thread) : [];
  }

  /** All of the thread. */
  texts(): string {
    return this.messages()
      .map(({ content }) => content)
      .join("\n");
  }

  /** Waits for a message that fits, among those after the last person's. */
  async shows(wanted: RegExp): Promise<StoredMessage> {
    const find = (): StoredMessage | undefined => {
      const all = this.messages();
      const since = all.slice(all.findLastIndex(({ author }) => author.id !== this.discord.botId) + 1);
      return since.find(({ content }) => wanted.test(content));
    };
    try {
      return await this.discord.waitFor(find, PATIENCE);
    } catch (cause) {
      throw new Error(`The thread never showed ${wanted}. It shows:\n${this.texts()}`, { cause });
    }
  }

  /** The command line of every process but the bot that works in its folder, found without the bot's help. */
  processes(): string[] {
    const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && Number(name) !== this.#process?.pid);
    return pids.flatMap((pid) => {
      try {
        if (!readlinkSync(`/proc/${pid}/cwd`).startsWith(this.folder)) return [];
        return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
      } catch (error) {
        // It has just ended, or is somebody else's.
        if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(String(codeOf(error)))) return [];
        throw error;
      }
    });
  }
}
