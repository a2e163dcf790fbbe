import { setImmediate as settled } from "node:timers/promises";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { deferred, unlessAborted } from "../../src/base/waiting.ts";
import { Background } from "../../src/tasks/background.ts";
import { TestClock } from "../support/clock.ts";

function start() {
  const [clock, events] = [new TestClock(), []];
  const log = { error: ({ job }) => events.push(`logged ${job}`) };
  const background = new Background({ clock, log }, new AbortController().signal);
  function want(key, version, prepare) {
    const end = deferred();
    const run = (signal) => {
      events.push(`start ${key}${version}`);
      signal.addEventListener("abort", () => events.push(`abort ${key}${version}`));
      return unlessAborted(end.promise, signal);
    };
    background.want({ key, version, prepare, run });
    return end;
  }
  /** What has happened since the last call. */
  const news = () => settled().then(() => events.splice(0));
  return { background, clock, want, news };
}

test("jobs run one at a time, a newer version replaces an older, and a failure stops no other", async () => {
  const { background, want, news } = start();
  want("a", "1");
  want("a", "1");
  want("b", "1");
  const b = want("b", "2");
  want("c", "1");
  expect(await news()).toEqual(["start a1"]);
  await background.cancel("c");
  want("a", "2");
  expect(await news()).toEqual(["abort a1", "start b2"]);
  b.reject(new Error("Broken"));
  expect(await news()).toEqual(["logged b", "start a2"]);
});

test("a job that waits for a remote holds up no other, asks once, and stops asking when it is called off", async () => {
  const { background, want, news } = start();
  const [remote, asked] = [deferred(), []];
  const prepare = (signal) => {
    asked.push(signal);
    return remote.promise;
  };
  for (const key of ["a", "a", "b"]) want(key, "1", prepare);
  want("c", "1").resolve();
  expect(await news()).toEqual(["start c1"]);
  await background.cancel("a");
  expect(asked.map(({ aborted }) => aborted)).toEqual([true, false]);
  remote.resolve();
  expect(await news()).toEqual(["start b1"]);
});

test("no job starts during foreground work, and nobody waits for one that has not started", async () => {
  const { background, want, news } = start();
  await background.inForeground(async () => {
    want("a", "1");
    await background.join("a", "1");
    expect(await news()).toEqual([]);
  });
  expect(await news()).toEqual(["start a1"]);
});

test("a join gives a starved job up, and a stopped join leaves it running", async () => {
  const { background, clock, want, news } = start();
  want("a", "1");
  await expect(background.join("a", "1", { signal: AbortSignal.abort(new Error("Stopped")) })).rejects.toThrow("Stop");
  const joined = background.join("a", "1");
  expect(await news()).toEqual(["start a1"]);
  clock.advance(MINUTE);
  await joined;
  expect(await news()).toEqual(["abort a1"]);
});

test("a stop waits for the running job to end, but not for long", async () => {
  const { background, clock, want } = start();
  const hasStopped = (stop) => Promise.race([stop.then(() => true), settled(false)]);
  const a = want("a", "1");
  const first = background.stop();
  expect(await hasStopped(first)).toBe(false);
  a.resolve();
  expect(await hasStopped(first)).toBe(true);

  want("b", "1");
  const second = background.stop();
  expect(await hasStopped(second)).toBe(false);
  clock.advance(MINUTE);
  await expect(second).resolves.toBeUndefined();
});
