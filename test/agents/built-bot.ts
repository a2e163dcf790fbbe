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
import type { DiscordStandIn } from "../../playground/discord/stand-in.ts";
import { codeOf } from "../../src/base/errors.ts";
import type { RealAgent } from "./real-agents.ts";

const ERROR_LEVEL = 50;

/** `bobbin start` as a process of its own, with a scratch HOME and real agents on its PATH. */
export class BuiltBot {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "bobbin-agent-")));
  readonly workspace = join(this.folder, "workspace");
  readonly #discord: DiscordStandIn;
  readonly env: Record<string, string>;
  #process?: ChildProcess;
  #log = "";

  constructor(
    discord: DiscordStandIn,
    agent: RealAgent | RealAgent[],
    acp: object = {},
    more: { subagents?: object; mcp?: object } = {},
  ) {
    const agents = [agent].flat();
    const home = join(this.folder, "home");
    const config = {
      agents: { defaults: { workspace: this.workspace, subagents: more.subagents } },
      mcp: more.mcp,
      acp: { ...acp, agents: Object.fromEntries(agents.map(({ id, config }) => [id, config])) },
    };
    for (const folder of [home, this.workspace]) mkdirSync(folder);
    writeFileSync(join(this.folder, "bobbin.json5"), JSON.stringify(config));
    for (const [name, text] of agents.flatMap(({ files }) => Object.entries(files))) {
      mkdirSync(dirname(join(home, name)), { recursive: true });
      writeFileSync(join(home, name), text);
    }
    this.#discord = discord;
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
    await this.#discord.online(30_000);
  }

  async stop(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    if (this.#process?.kill(signal)) await once(this.#process, "exit");
    await this.#discord.waitFor(() => !this.#discord.gateway.connected);
  }

  async remove(): Promise<void> {
    await this.stop("SIGTERM");
    rmSync(this.folder, { recursive: true, force: true });
  }

  errors(): string[] {
    return this.#log.split("\n").filter((line) => line.startsWith("{") && JSON.parse(line).level >= ERROR_LEVEL);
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
