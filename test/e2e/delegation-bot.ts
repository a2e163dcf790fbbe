import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { eventually, startBot } from "../support/bot.ts";

export const subagents = (settings) => ({ agents: { defaults: { subagents: settings } } });

/** A model step that calls several tools, each given as `[name, input]`. */
export const calls = (...list) => ({ calls: list.map(([name, input = {}]) => ({ name, input })) });

/** A model step that spawns a child for each set of parameters, and then waits. */
export const spawnAndYield = (...children) =>
  calls(...children.map((child) => ["sessions_spawn", child]), ["sessions_yield"]);

/** A model step that waits for the gate. */
export const after = (gate, step) => () => gate.opened.then(() => step);

/** What a model does, step by step, in the session that was last given `name` as a task or a message. */
class Job {
  requests = [];

  constructor(name, steps) {
    this.name = name;
    this.steps = steps;
  }

  answer(request) {
    const step = this.steps[this.requests.push(request) - 1] ?? "NO_REPLY";
    return typeof step === "function" ? step(request) : step;
  }

  /** Waits for the `nth` request, counted from 1. */
  request(nth = 1) {
    return eventually(() => this.requests[nth - 1] ?? false);
  }

  /** The results of the `nth` step's calls. */
  async results(nth = 1) {
    const { messages } = await this.request(nth + 1);
    const sinceReply = messages.slice(messages.findLastIndex(({ role }) => role === "assistant"));
    return sinceReply.filter(({ role }) => role === "tool").map(({ text }) => text);
  }

  /** The announces that its session has heard so far. */
  announces() {
    const heard = (this.requests.at(-1)?.messages ?? []).filter(({ role }) => role === "user");
    return heard.flatMap(({ text }) => text.split("[Announce]\n").slice(1));
  }

  /** Waits until it has heard at least `count` announces. */
  async heard(count = 1) {
    await eventually(() => this.announces().length >= count);
    return this.announces();
  }
}

/** The test bot, with a model that follows jobs. */
export async function startDelegating(config = {}, options = {}) {
  const jobs = new Map();
  const script = (request) => {
    const orders = request.messages.filter(({ role, text }) => role === "user" && !text.startsWith("[Announce]"));
    const name = orders.flatMap(({ text }) => text.match(/job-\d+/g) ?? []).at(-1);
    return jobs.get(name)?.answer(request) ?? "NO_REPLY";
  };
  const bot = await startBot({ script, config, ...options });

  const job = (...steps) => {
    const made = new Job(`job-${jobs.size + 1}`, steps);
    jobs.set(made.name, made);
    return made;
  };
  const give = (channelId, ...steps) => {
    const given = job(...steps);
    bot.owner.say(channelId, `${bot.mention} ${given.name}`);
    return given;
  };
  /** Has the session there make the calls in one step, and gives their results once its turn is over. */
  const use = async (channelId, ...list) => {
    const given = give(channelId, calls(...list), () => `Finished ${given.name}.`);
    await bot.shows(channelId, `Finished ${given.name}.`);
    return given.results();
  };
  const taskStates = async () => (await bot.run(bot.general, "tasks")).match(/(?<=^-# ).*?(?= · )/gm) ?? [];
  /** Waits until `/tasks` lists these states, in any order, and no others. */
  const tasksAre = (...states) =>
    eventually(async () => void expect((await taskStates()).sort()).toEqual(states.sort()));
  return Object.assign(bot, { job, give, use, taskStates, tasksAre });
}

/** The files below a folder that hold the text. */
export function filesHolding(folder, text) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => readFileSync(file).includes(text));
}
