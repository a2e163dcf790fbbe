import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect } from "vitest";
import { Dice } from "../../bench/soak/dice.ts";
import { call, echo, gate, startBot } from "../support/bot.ts";
import { Life } from "./life.ts";

const SEED = process.env.BOBBIN_TEST_SEED ?? "1";
const PATIENCE_MS = 60_000;
const AT_ONCE = 3;
/** Recovery takes about this many writes and calls. */
const RECOVERY_STEPS = 12;

/**
 * Plays the scenario once for each step in turn, dying there, until a play has fewer steps than that. A file takes
 * every `of`th step, so that several files share the work. Gives the steps that it died at.
 */
export async function dieAtEvery(at, { part = 1, of = 1 } = {}) {
  const deaths = [];
  let next = part;
  const playOn = async () => {
    for (;;) {
      const nth = next;
      next += of;
      const diedAt = await new Scenario({ at, nth }).play();
      if (!diedAt) return;
      deaths.push(diedAt);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, playOn));
  return deaths;
}

/**
 * A spawn; a command that waits for its approval while a message queues; a child, for which its parent yields; the
 * announce; and a follow-up that streams. The seed decides whether the downtime outlasts Discord's nonces, whether
 * somebody writes during it, and whether the recovery is interrupted too.
 */
class Scenario {
  #lives = [];
  #written = [];
  #draftSeen = gate();
  #fates;
  #dice;
  #bot;

  constructor(fate) {
    this.#dice = new Dice(`${SEED}/${fate.at}/${fate.nth}`);
    const again = {
      at: this.#dice.pick(["write", "applied call"]),
      nth: Math.ceil(this.#dice.between(0, RECOVERY_STEPS)),
    };
    this.#fates = this.#dice.chance(0.3) ? [fate, again] : [fate];
  }

  get #life() {
    return this.#lives.at(-1);
  }

  get #thread() {
    return this.#bot.discord.threads()[0]?.id;
  }

  async play() {
    const config = { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } };
    const discord = { interactionDeadlineMs: PATIENCE_MS };
    this.#bot = await startBot({ script: (request) => this.#reply(request), config, discord, start: false });
    try {
      await this.#beginLife();
      await this.#act();
      await this.#check();
    } catch (error) {
      const deaths = this.#lives.flatMap(({ diedAt }, index) => (diedAt ? `${this.#fates[index].nth}: ${diedAt}` : []));
      const shown = [...this.#bot.texts(this.#thread), ...this.#bot.errors()].join("\n---\n");
      error.message = `Seed ${SEED}, died at ${deaths.join(", then ")}. ${error.message}\nThe thread shows:\n${shown}`;
      throw error;
    } finally {
      await this.#life.bury();
      await Promise.all([this.#bot.discord.close(), this.#bot.model.close()]);
    }
    return this.#lives[0].diedAt;
  }

  async #act() {
    const { owner, general } = this.#bot;
    const isSpawned = async () => (await this.#life.database.hasOpenWork()) || this.#thread;
    await this.#until(isSpawned, { ask: () => owner.command(general, "subagents spawn", { task: "lead" }) });
    await this.#until(() => this.#find("Waiting for a person"), { hurry: true });
    this.#write("queued");
    const isApproved = async () => (await this.#life.database.rowsIn("answers")) > 0;
    await this.#until(() => this.#find("ran.log", "Run a command"), { hurry: true });
    await this.#until(isApproved, { ask: () => owner.click(this.#find("Run a command"), "Allow once") });
    await this.#until(() => this.#find("**success**") && this.#find("queued"));
    await this.#until(() => this.#isDone());
    this.#write("streamed");
    await this.#until(() => this.#find("Thinking aloud"), { hurry: true });
    this.#draftSeen.open();
    await this.#until(() => this.#isDone());
  }

  async #isDone() {
    return this.#find(this.#written.at(-1), "echo:") && !(await this.#life.database.hasOpenWork());
  }

  async #check() {
    const bot = this.#bot;
    const posts = bot.posts(this.#thread);
    const texts = posts.map(({ content }) => content);
    const times = (text) => texts.filter((shown) => shown.includes(text)).length;
    expect(bot.discord.threads()).toHaveLength(1);
    expect(bot.texts(bot.general)).toEqual([]);
    expect(texts.flatMap((text) => /echo: (.*)/.exec(text)?.[1].split(" | ") ?? [])).toEqual(this.#written);

    const story = [
      "Task:** lead",
      "First a command.",
      "Allowed once",
      "My child says: hello",
      "**success**",
      "Thinking",
    ];
    expect(texts.flatMap((text) => story.filter((line) => text.includes(line)))).toEqual(story);
    expect(
      times("**error**") + times("**stopped**") + times("**unknown**") + times("**Working**") + times("**Waiting"),
    ).toBe(0);
    expect(times("⏳ Waiting for")).toBe(0);
    expect(posts.flatMap(({ components }) => components)).toEqual([]);
    expect(posts.flatMap(({ pinged }) => pinged).filter((id) => id === bot.owner.id)).toHaveLength(2);

    const { messages } = bot.model.requests.at(-1);
    const prompts = messages.filter(({ role }) => role === "user").flatMap(({ text }) => text.split("\n"));
    for (const line of ["[Subagent Task]", "[Announce]", ...this.#written]) {
      expect(prompts.filter((other) => other === line)).toEqual([line]);
    }
    const log = join(bot.workspace, "ran.log");
    const runs = existsSync(log) ? readFileSync(log, "utf8") : "";
    const result = messages.find(({ role }) => role === "tool").text;
    expect(result.includes("outcome is unknown") ? ["", "ran\n"] : ["ran\n"]).toContain(runs);
  }

  /** The model. Like a real one, it goes by the transcript alone. */
  #reply(request) {
    const { prompt, last, messages } = request;
    if (prompt === "[Subagent Task]\nchild") return "hello";
    if (prompt.includes("[Announce]")) return `My child says: ${/Result:\n(.*)/.exec(prompt)[1]}`;
    if (prompt.includes("streamed")) return { text: this.#stream(echo(request)) };
    if (prompt.startsWith("[From")) return echo(request);
    if (last.role === "user") return { text: "First a command.", ...call("exec", { command: "echo ran >> ran.log" }) };
    const hasNoChild =
      messages.filter(({ role }) => role === "tool").length === 1 || last.text.includes("Nothing is at work");
    return hasNoChild ? call("sessions_spawn", { task: "child" }) : call("sessions_yield");
  }

  async *#stream(answer) {
    yield "Thinking aloud.\n";
    await this.#draftSeen.opened;
    yield answer;
  }

  #write(text) {
    this.#written.push(text);
    this.#bot.owner.say(this.#thread, text);
  }

  #find(...texts) {
    return this.#bot.posts(this.#thread).find(({ content }) => texts.every((text) => content.includes(text)));
  }

  /** `ask` is what a person does, again in each life until it has had its effect. `hurry` brings live updates on. */
  async #until(check, { ask, hurry } = {}) {
    const deadline = Date.now() + PATIENCE_MS;
    let askedIn: Life | undefined;
    for (;;) {
      if (this.#life.isDead) await this.#restart();
      else if ((await check()) && !this.#life.isDead) return;
      else if (Date.now() > deadline) throw new Error(`Never came true: ${check}`);
      else if (ask && askedIn !== this.#life) {
        askedIn = this.#life;
        await askedIn.unlessDead(ask());
      } else {
        if (hurry) this.#life.clock.advance(300);
        await delay(10);
      }
    }
  }

  async #restart() {
    await this.#life.bury();
    if (this.#dice.chance(0.5)) this.#bot.discord.forgetNonces();
    if (this.#dice.chance(0.5) && this.#find("Task:** lead")) this.#write(`meanwhile-${this.#lives.length}`);
    await this.#beginLife();
  }

  #beginLife() {
    this.#lives.push(new Life(this.#bot, this.#fates[this.#lives.length]));
    return this.#life.begin();
  }
}
