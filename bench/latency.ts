import { setTimeout as delay } from "node:timers/promises";
import { PostgresServer } from "./postgres-server.ts";
import { bobbin } from "./program.ts";
import type { Row } from "./row.ts";
import { seedHistory, seedTranscript } from "./seed.ts";
import { median, residentMegabytes, Stage } from "./stage.ts";

const STARTS = 7;
const THREADS = 5;
const TURNS = 150;
const WARM_UP = 25;

interface Subject {
  stage: Stage;
  start(): Promise<{ ms: number; megabytes: number }>;
  openThread(): Promise<string>;
}

interface Figures {
  start: number;
  megabytes: number;
  turn: number;
}

function subjectOn(stage: Stage, what: "bobbin" | "floor"): Subject {
  const { discord } = stage;
  return {
    stage,
    async start() {
      const { program, ms } = await stage.launch(what);
      await delay(500);
      return { ms, megabytes: residentMegabytes(program) };
    },
    openThread: async () =>
      what === "bobbin" ? stage.spawn() : discord.addThread({ parentId: discord.general, name: "floor" }),
  };
}

/** The subjects take turns, start by start and message by message, so that a noisy moment hits them alike. */
async function compare(subjects: Subject[], starts = STARTS): Promise<Figures[]> {
  const samples = subjects.map((subject) => ({
    subject,
    start: [] as number[],
    megabytes: [] as number[],
    turn: [] as number[],
    threads: [] as string[],
  }));
  for (let round = 0; round < starts; round++) {
    for (const { subject, start, megabytes } of samples) {
      await subject.stage.stopAll();
      const started = await subject.start();
      start.push(started.ms);
      megabytes.push(started.megabytes);
    }
  }
  for (const { subject, threads } of samples) while (threads.length < THREADS) threads.push(await subject.openThread());
  for (let index = 0; index < WARM_UP + TURNS; index++) {
    for (const { subject, threads, turn } of samples)
      turn.push(await subject.stage.turn(threads[index % THREADS] ?? ""));
  }
  await Promise.all(subjects.map(({ stage }) => stage.close()));
  return samples.map(({ start, megabytes, turn }) => ({
    start: median(start),
    megabytes: median(megabytes),
    turn: median(turn.slice(WARM_UP)),
  }));
}

function rowOf(
  measure: string,
  key: keyof Figures,
  [own, other]: (Figures | undefined)[],
  name: string,
  limit: number,
): Row {
  const [value = Number.NaN, base = Number.NaN] = [own?.[key], other?.[key]];
  return { measure, value, unit: key === "megabytes" ? "MB" : "ms", base: { name, value: base }, limit };
}

export async function againstTheFloor(): Promise<Row[]> {
  const pair = await compare([subjectOn(await Stage.open(), "bobbin"), subjectOn(await Stage.open(), "floor")]);
  return [
    rowOf("Start until online", "start", pair, "floor", 1.5),
    rowOf("Resident memory when online", "megabytes", pair, "floor", 1.3),
    rowOf("Turn: a message until its answer is posted", "turn", pair, "floor", 3),
  ];
}

export async function requestSize(): Promise<Row[]> {
  const stage = await Stage.open();
  await stage.launch("bobbin");
  await stage.spawn();
  const value = Buffer.byteLength(stage.model.requests[0]?.raw ?? "") / 1000;
  await stage.close();
  return [{ measure: "Model request for one word in a new sub-agent", value, unit: "KB", limit: 10 }];
}

export async function withHistory(): Promise<Row[]> {
  const seeded = async (size: Parameters<typeof seedHistory>[1]): Promise<Subject> => {
    const stage = await Stage.open({ maxActiveThreads: 2000 });
    await stage.launch("bobbin");
    await stage.spawn();
    await stage.stopAll();
    await seedHistory(stage, size);
    return subjectOn(stage, "bobbin");
  };
  const [empty, sessions, bindings] = await compare([
    subjectOn(await Stage.open(), "bobbin"),
    await seeded({ sessions: 100_000, bindings: 1000, archived: 0 }),
    await seeded({ sessions: 10_000, bindings: 10_000, archived: 9000 }),
  ]);
  return [
    rowOf("Start with 100,000 sessions and 1,000 bindings", "start", [sessions, empty], "empty store", 1.5),
    rowOf("Turn with the same", "turn", [sessions, empty], "empty store", 1.5),
    rowOf("Start with 10,000 bindings, 9,000 archived", "start", [bindings, empty], "empty store", 3),
    rowOf("Turn with the same", "turn", [bindings, empty], "empty store", 1.5),
  ];
}

export async function withLongTranscript(): Promise<Row[]> {
  const stage = await Stage.open();
  await stage.launch("bobbin");
  const threads = [await stage.spawn(), await stage.spawn(), await stage.spawn()] as const;
  const [warmUp, short, long] = threads;
  await stage.stopAll();
  await seedTranscript(stage, short, 200);
  await seedTranscript(stage, long, 2000);
  await stage.launch("bobbin");
  for (let index = 0; index < WARM_UP; index++) await stage.turn(warmUp);
  // Few turns, as each lengthens its transcript.
  const times = { short: [] as number[], long: [] as number[] };
  for (let index = 0; index < 15; index++) {
    times.short.push(await stage.turn(short));
    times.long.push(await stage.turn(long));
  }
  await stage.close();
  const base = { name: "200 entries", value: median(times.short) };
  return [{ measure: "Turn at 2,000 transcript entries", value: median(times.long), unit: "ms", base, limit: 10 }];
}

export async function onPostgres(): Promise<Row[]> {
  const postgres = await PostgresServer.create();
  try {
    const stage = await Stage.open();
    const env = { DATABASE_URL: await postgres.addDatabase() };
    const start: Subject["start"] = async () => {
      await stage.launch(bobbin("worker"), env);
      return { ...(await stage.launch("bobbin", env)), megabytes: 0 };
    };
    const pair = await compare([{ ...subjectOn(stage, "bobbin"), start }, subjectOn(await Stage.open(), "bobbin")], 1);
    return [rowOf("Turn with a worker and PostgreSQL", "turn", pair, "one machine", 5)];
  } finally {
    await postgres.close();
  }
}
