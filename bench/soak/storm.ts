import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { DiscordStandIn } from "../../playground/discord/stand-in.ts";
import type { ScriptedModel } from "../../playground/scripted-model.ts";
import { SECOND } from "../../src/base/clock.ts";
import { Agent, COMMAND_LOG, WISHES } from "./agent.ts";
import type { Cast } from "./cast.ts";
import { Dice } from "./dice.ts";
import { OUTAGES } from "./outages.ts";
import { type Tally, tally } from "./tally.ts";

export const THREADS = 20;
const MESSAGES_PER_SECOND = 5;
/** A start that an outage holds up for longer is killed too. */
const LONGEST_START = 30 * SECOND;
/** Longer than Bobbin's longest wait between two tries. */
const STALLED_AFTER = 45 * SECOND;
const LATE_REPEATS = 5 * SECOND;

interface Thread {
  id: string;
  name: string;
  sent: number;
}

export interface Stage {
  seed: string;
  folder: string;
  discord: DiscordStandIn;
  model: ScriptedModel;
  cast: Cast;
}

/** People write, Discord fails and processes are killed, all at once. Then the threads are read. */
export class Soak {
  outages = 0;
  readonly #agent = new Agent();
  readonly #threads: Thread[] = [];
  readonly #stage: Stage;
  readonly #commandLog: string;
  #isStorming = false;

  constructor(stage: Stage) {
    const { folder, model } = stage;
    const workspace = join(folder, "workspace");
    const subagents = { maxSpawnDepth: 2, maxChildrenPerAgent: THREADS };
    const config = {
      models: { providers: { local: { baseUrl: model.baseUrl, models: [{ id: "m", contextWindow: 1_000_000 }] } } },
      agents: { defaults: { model: "local/m", workspace, subagents } },
      tools: { exec: { ask: "off" } },
    };
    this.#stage = stage;
    this.#commandLog = join(workspace, COMMAND_LOG);
    mkdirSync(workspace);
    writeFileSync(this.#commandLog, "");
    writeFileSync(join(folder, "bobbin.json5"), JSON.stringify(config));
    model.script = (request) => this.#agent.reply(request);
  }

  get commandsRun(): string[] {
    return readFileSync(this.#commandLog, "utf8").split("\n").filter(Boolean);
  }

  async openThreads(): Promise<void> {
    const { discord, cast } = this.#stage;
    await Promise.all(cast.bobbins.map((each) => each.start()));
    await discord.online(LONGEST_START);
    for (let number = 1; number <= THREADS; number++) {
      const name = `t${number}`;
      const { content } = await discord.owner.command(discord.general, "subagents spawn", { task: name });
      const id = /<#(\d+)>/.exec(content)?.[1];
      if (!id) throw new Error(`The spawn opened no thread: ${content}`);
      await discord.waitFor(
        () => discord.messages(id).some((post) => post.content.includes("**success**")),
        LONGEST_START,
      );
      this.#threads.push({ id, name, sent: 0 });
    }
  }

  async storm(kills: number, onKill: (count: number) => void): Promise<void> {
    this.#isStorming = true;
    const killing = this.#kill(kills, onKill).finally(() => {
      this.#isStorming = false;
    });
    await Promise.all([killing, this.#write(), this.#disturb()]);
  }

  /** Waits until nothing is missing, or nothing moves any more. */
  async settle(): Promise<Tally> {
    let [fewest, movedAt] = [Number.POSITIVE_INFINITY, Date.now()];
    while (fewest > 0 && Date.now() - movedAt < STALLED_AFTER) {
      await this.#startTheEnded();
      const { lost, unfinished } = this.tally();
      const open = lost.length + unfinished.length;
      if (open < fewest) [fewest, movedAt] = [open, Date.now()];
      await delay(LATE_REPEATS);
      if (fewest === 0) fewest = this.tally().lost.length;
    }
    return this.tally();
  }

  tally(): Tally {
    const { discord } = this.#stage;
    const threads = this.#threads.map(({ id, name, sent }) => ({
      name,
      sent,
      children: [...(this.#agent.children.get(name) ?? [])],
      posts: discord.messages(id).filter(({ author }) => author.id === discord.botId),
    }));
    return tally(threads, this.commandsRun);
  }

  async #kill(kills: number, onKill: (count: number) => void): Promise<void> {
    const { seed, cast, discord, model } = this.#stage;
    const dice = new Dice(`${seed}/kills`);
    let started = Promise.resolve();
    for (let count = 1; count <= kills; count++) {
      // Some kills hit a start, with its recovery and catch-up. Some lives outlast a reconnect to the gateway.
      if (dice.chance(0.8)) await started;
      await delay(dice.between(0, dice.chance(0.1) ? 10 * SECOND : 2 * SECOND));
      const victim = dice.pick(cast.victims);
      await victim.kill();
      onKill(count);
      // As if the downtime had been long.
      if (dice.chance(0.5)) discord.forgetNonces();
      discord.requests.length = 0;
      model.requests.length = 0;
      if (!cast.bobbins.some((each) => each === victim)) await victim.start();
      started = this.#startTheEnded();
    }
    await started;
  }

  async #startTheEnded(): Promise<void> {
    const starts = this.#stage.cast.bobbins.filter(({ isRunning }) => !isRunning).map((each) => each.start());
    await Promise.race([Promise.all(starts), delay(LONGEST_START, undefined, { ref: false })]);
  }

  async #write(): Promise<void> {
    const { seed, discord } = this.#stage;
    const dice = new Dice(`${seed}/messages`);
    while (this.#isStorming) {
      const thread = dice.pick(this.#threads);
      discord.owner.say(thread.id, `${thread.name} m${++thread.sent} ${dice.pick(WISHES)}`);
      await delay(dice.between(0, (2 * SECOND) / MESSAGES_PER_SECOND));
    }
  }

  async #disturb(): Promise<void> {
    const { seed, discord } = this.#stage;
    const dice = new Dice(`${seed}/outages`);
    while (this.#isStorming) {
      const end = dice.pick(OUTAGES)(discord, new Dice(`${seed}/outage ${++this.outages}`));
      await delay(dice.between(0.2 * SECOND, 3 * SECOND));
      end();
      await delay(dice.between(SECOND, 8 * SECOND));
    }
  }
}
