import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import {
  DiscordStandIn,
  type LoggedRequest,
  type Person,
  type StandInOptions,
} from "../playground/discord/stand-in.ts";
import { ScriptedModel } from "../playground/scripted-model.ts";
import { bobbin, built, Program } from "./program.ts";

const WAIT_LIMIT = 120_000;
/** Between two measured turns: enough for the last one to finish its bookkeeping, and to stay under discord.js's limit. */
const PAUSE = 40;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[Math.floor((sorted.length - 1) / 2)] ?? 0) + (sorted[Math.floor(sorted.length / 2)] ?? 0)) / 2;
}

export function residentMegabytes({ process: { pid } }: Program): number {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024;
}

/** A stand-in, an instant model and a scratch folder, for one bot at a time. */
export class Stage {
  readonly discord: DiscordStandIn;
  readonly model: ScriptedModel;
  readonly folder = mkdtempSync(join(tmpdir(), "bobbin-bench-"));
  readonly dataDir = join(this.folder, "data");
  readonly #programs: Program[] = [];
  #turns = 0;

  static async open(options?: StandInOptions): Promise<Stage> {
    const model = await ScriptedModel.start(({ prompt }) => `re ${prompt.split("\n").at(-1)}.`);
    return new Stage(await DiscordStandIn.start(options), model);
  }

  private constructor(discord: DiscordStandIn, model: ScriptedModel) {
    this.discord = discord;
    this.model = model;
    this.configure();
  }

  configure(subagents: object = {}, allowFrom: string[] = [], acp: object = {}, more: object = {}): void {
    const models = [{ id: "m", contextWindow: 1_000_000, cost: { input: 1, output: 5 } }];
    const config = {
      models: { providers: { local: { baseUrl: this.model.baseUrl, models } } },
      agents: { defaults: { model: "local/m", subagents } },
      channels: { discord: { allowFrom } },
      acp: { sandbox: false, ...acp },
      ...more,
    };
    writeFileSync(join(this.folder, "bobbin.json5"), JSON.stringify(config));
  }

  /** Gives the program once it is online, and the milliseconds since its process was started. */
  async launch(
    what: "bobbin" | "floor" | string[],
    env: NodeJS.ProcessEnv = {},
  ): Promise<{ program: Program; ms: number }> {
    const args = what === "bobbin" ? bobbin("start") : what === "floor" ? [built("bench/floor-bot.js")] : what;
    const own = {
      DISCORD_TOKEN: this.discord.token,
      DISCORD_API_URL: this.discord.apiUrl,
      BOBBIN_DATA_DIR: this.dataDir,
    };
    const began = performance.now();
    const program = new Program({ args, cwd: this.folder, env: { ...own, MODEL_URL: this.model.baseUrl, ...env } });
    this.#programs.push(program);
    await program.ready();
    return { program, ms: performance.now() - began };
  }

  /** Resolves, with the time, when Discord has taken a message or an edit whose text holds `wanted`. */
  posted(channelId: string, wanted: string): Promise<number> {
    const { events } = this.discord;
    events.setMaxListeners(0);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`"${wanted}" was never posted.`)), WAIT_LIMIT);
      const onRequest = ({ path, status, body }: LoggedRequest): void => {
        if (status !== 200 || !path.startsWith(`/channels/${channelId}/messages`)) return;
        if (!String(Object(body).content).includes(wanted)) return;
        events.off("request", onRequest);
        clearTimeout(timer);
        resolve(performance.now());
      };
      events.on("request", onRequest);
    });
  }

  /** Gives the thread once the opening run has been announced. */
  async spawn(person: Person = this.discord.owner): Promise<string> {
    const { discord } = this;
    const { content } = await person.command(discord.general, "subagents spawn", { task: "hello" });
    const threadId = /<#(\d+)>/.exec(content)?.[1];
    if (!threadId) throw new Error(`The spawn failed: ${content}`);
    await discord.waitFor(
      () => discord.messages(threadId).some((message) => message.content.includes("**success**")),
      WAIT_LIMIT,
    );
    return threadId;
  }

  /** The milliseconds from a message until its answer is posted. */
  async turn(threadId: string, person: Person = this.discord.owner): Promise<number> {
    const word = `word${++this.#turns}`;
    const answered = this.posted(threadId, `re ${word}.`);
    const began = performance.now();
    person.say(threadId, word);
    const ms = (await answered) - began;
    this.discord.requests.length = 0;
    this.model.requests.length = 0;
    await delay(PAUSE);
    return ms;
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.#programs.splice(0).map((program) => program.end("SIGTERM")));
  }

  async close(): Promise<void> {
    await this.stopAll();
    await Promise.all([this.discord.close(), this.model.close()]);
    rmSync(this.folder, { recursive: true, force: true });
  }
}
