import { setTimeout as delay } from "node:timers/promises";
import type { Person } from "../playground/discord/stand-in.ts";
import { bobbin, built, type Program } from "./program.ts";
import type { Row } from "./row.ts";
import { Stage } from "./stage.ts";

const STREAMS = 100;
const STREAM_MS = 5000;
const PIECES = 50;
/** The stream, then 100 posts at 50 a second. */
const IDEAL_SECONDS = 7;
/** discord.js drops archived threads and idle rate-limit buckets at its next sweep. */
const SWEEPS_MS = 32_000;

function addPeople(stage: Stage, amount: number, subagents: object): Person[] {
  const people = Array.from({ length: amount }, (_, index) => stage.discord.addPerson(`person ${index}`));
  stage.configure(
    subagents,
    people.map(({ id }) => id),
  );
  return people;
}

async function* slowAnswer(): AsyncGenerator<string> {
  const began = performance.now();
  for (let piece = 1; piece <= PIECES; piece++) {
    await delay(began + (piece * STREAM_MS) / PIECES - performance.now());
    yield piece < PIECES ? `Words of piece ${piece}. ` : "The end.";
  }
}

export async function manyStreams(): Promise<Row[]> {
  const stage = await Stage.open({ rateLimits: true });
  const { discord, model } = stage;
  const people = addPeople(stage, 4, { maxConcurrent: STREAMS });
  await stage.launch("bobbin");
  const threads: string[] = [];
  while (threads.length < STREAMS) threads.push(...(await Promise.all(people.map((person) => stage.spawn(person)))));
  // Lets every channel's bucket fill up again.
  await delay(6000);

  model.script = () => ({ text: slowAnswer() });
  discord.requests.length = 0;
  const finals = threads.map((thread) => stage.posted(thread, "The end.\n-# "));
  const began = performance.now();
  for (const thread of threads) discord.owner.say(thread, "go");
  const seconds = (Math.max(...(await Promise.all(finals))) - began) / 1000;
  const { length: requests } = discord.requests;
  const refused = discord.requests.filter(({ status }) => status === 429).length;
  await stage.close();
  return [
    {
      measure: "100 threads that stream for 5 s",
      value: seconds,
      unit: "s",
      base: { name: "stream and posts", value: IDEAL_SECONDS },
      limit: 1.25,
    },
    { measure: `Its ${requests} requests that got a 429`, value: (100 * refused) / requests, unit: "%", limit: 0.99 },
  ];
}

async function heapMegabytes(program: Program): Promise<number> {
  await delay(SWEEPS_MS);
  const printed = program.prints(/^heap /);
  program.process.kill("SIGUSR2");
  return Number((await printed).slice("heap ".length)) / 2 ** 20;
}

export async function heapGrowth(): Promise<Row[]> {
  const stage = await Stage.open();
  const people = addPeople(stage, 10, { archiveAfterMinutes: 0.001 });
  const { program } = await stage.launch(["--expose-gc", "--import", built("bench/heap-probe.js"), ...bobbin("start")]);

  async function liveOneSession(person: Person): Promise<void> {
    const thread = await stage.spawn(person);
    for (let turn = 1; turn < 10; turn++) await stage.turn(thread, person);
    await person.command(thread, "unfocus");
    stage.discord.archiveThread(thread);
  }
  async function heapAfter(sessions: number): Promise<number> {
    for (let done = 0; done < sessions; done += people.length) await Promise.all(people.map(liveOneSession));
    return heapMegabytes(program);
  }
  const base = { name: "1,000 in 100", value: await heapAfter(100) };
  const value = await heapAfter(900);
  const listed = await stage.discord.owner.command(stage.discord.general, "subagents list");
  await stage.close();
  if (/· (?!archived)/.test(listed.content)) throw new Error(`Not every session was archived:\n${listed.content}`);
  return [{ measure: "Heap after 10,000 turns in 1,000 sessions", value, unit: "MB", base, limit: 1.1 }];
}
