import { setImmediate as nextTurn } from "node:timers/promises";
import pg from "pg";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { ShuttingDown } from "../../src/base/errors.ts";
import { postgresBackend } from "../../src/transport/postgres/backend.ts";
import { backendContract } from "../backend/contract.ts";
import { eventually, gate } from "../support/bot.ts";
import { postgres } from "./server.ts";

async function join(url, worker, onLost = () => expect.unreachable()) {
  const backend = await postgresBackend({ url, worker, clock: systemClock, log: pino({ level: "silent" }), onLost });
  onTestFinished(() => backend.close());
  return backend;
}

async function open() {
  const url = await postgres.addDatabase();
  const [front, back] = await Promise.all([join(url), join(url, "one")]);
  return { front, back, worker: "one", url };
}

backendContract(open);

test("mail wakes its worker, and does not wait for a poll", async () => {
  const { front, back } = await open();
  let arrived = gate();
  // With the timers stopped, no poll comes.
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  await back.mailbox.receive("one", async ({ id }) => arrived.open(id));
  for (let n = 0; n < 20; n++) {
    await front.mailbox.send("one", { id: `m${n}`, sessionKey: "s", kind: "message", text: "hi", at: 1, payer: "p" });
    expect(await arrived.opened).toBe(`m${n}`);
    arrived = gate();
  }
});

test("a seat that is taken is refused, and free again as soon as its holder has gone", async () => {
  const { url, back } = await open();
  await expect(join(url, "one")).rejects.toThrow(/worker one is already running.*BOBBIN_WORKER/);
  await expect(join(url)).rejects.toThrow(/Another `bobbin start` is running/);
  await back.close();
  expect(await (await join(url, "one")).tables.meta.get("format")).toBe(3);
});

test("a process whose seat was taken while it was cut off can write no more", async () => {
  const url = await postgres.addDatabase();
  const lost = gate();
  const old = await join(url, "one", lost.open);
  await postgres.query(
    url,
    "UPDATE bobbin.seats SET holder = 'a successor'; SELECT pg_terminate_backend(pid) FROM bobbin.seats",
  );
  await expect(old.tables.blobs.set("late", "write")).rejects.toBeInstanceOf(ShuttingDown);
  expect((await lost.opened).message).toMatch(/Another process took this one's place/);
  expect(await postgres.query(url, "SELECT * FROM bobbin.blobs")).toEqual([]);
});

test("a write and a call that a restart of PostgreSQL interrupts both go through, the call once", async () => {
  const { url, front, back } = await open();
  const [, server, database] = /(.*)\/(.*)/.exec(url);
  const administer = (sql) => postgres.query(`${server}/postgres`, sql);
  const finish = gate();
  let runs = 0;
  const begun = gate();
  back.bus.serve("worker/one", {
    async slow() {
      runs++;
      begun.open();
      await finish.opened;
      return "done";
    },
  });
  const straggler = await join(url, "two");
  straggler.bus.serve("worker/two", {});
  await eventually(async () => (await front.liveWorkers()).length === 2);
  const calling = front.bus.remote("worker/one").slow({});
  await begun.opened;

  // As in a long recovery, the server runs for a while before it lets them in.
  await administer(`ALTER DATABASE ${database} ALLOW_CONNECTIONS false`);
  await postgres.kill();
  await eventually(() => front.health.trouble !== undefined && back.health.trouble !== undefined);
  const writing = front.tables.blobs.set("during", "outage");
  finish.open();
  await straggler.close();
  await postgres.start();
  await administer("SELECT pg_sleep_until(pg_postmaster_start_time() + interval '6 seconds')");
  await administer(`ALTER DATABASE ${database} ALLOW_CONNECTIONS true`);
  await writing;
  expect(await front.liveWorkers()).toEqual(["one", "two"]);
  expect([await calling, runs, await back.tables.blobs.get("during")]).toEqual(["done", 1, "outage"]);
});

test("a process stops cleanly while PostgreSQL shuts down, as when the whole machine does", async () => {
  const url = await postgres.addDatabase();
  const back = await join(url, "one");
  await back.mailbox.receive("one", () => expect.unreachable());
  const connections = await postgres.query(
    url,
    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'bobbin'",
  );
  const signalAll = (signal) => connections.map(({ pid }) => process.kill(pid, signal));
  const uncaught = [];
  const note = (error) => uncaught.push(error.message);
  process.on("uncaughtExceptionMonitor", note);
  onTestFinished(() => process.off("uncaughtExceptionMonitor", note));

  // Held back, so that the server's last words arrive once the stop has begun.
  signalAll("SIGSTOP");
  signalAll("SIGTERM");
  const closing = back.close();
  await nextTurn();
  signalAll("SIGCONT");
  await closing;
  expect(uncaught).toEqual([]);
  expect(await (await join(url, "one")).tables.meta.get("format")).toBe(3);
});

test("a database from a newer Bobbin is refused, and a server that is down is named", async () => {
  const { url, front, back } = await open();
  await front.tables.meta.set("format", 99);
  await back.close();
  await expect(join(url, "one")).rejects.toThrow(/format 99, from a newer Bobbin/);
  await postgres.kill();
  await expect(join(url, "one")).rejects.toThrow(/Cannot use PostgreSQL \(.*ECONNREFUSED.*DATABASE_URL/);
  await postgres.start();
});

test("a process starts while a dump holds its locks", async () => {
  const { url } = await open();
  const dump = new pg.Client(url);
  await dump.connect();
  onTestFinished(() => dump.end());
  await dump.query("BEGIN; LOCK TABLE bobbin.sessions IN ACCESS SHARE MODE");
  expect(await (await join(url, "two")).tables.sessions.get("any")).toBeUndefined();
});
