import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { HOUR, SECOND } from "../../src/base/clock.ts";
import { KeyedMutex } from "../../src/base/keyed-mutex.ts";
import { gate } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { git } from "../support/repository.ts";
import { nextStep, taskOf } from "./crew.ts";

const SEED = Number(process.env.BOBBIN_TEST_SEED ?? 1);
/** Which of the night's model requests, of which there are over 20, meets the limit, and which two a restart. */
const request = (max) => fc.noBias(fc.integer({ min: 3, max }));
const moments = fc.tuple(request(14), fc.uniqueArray(request(20), { minLength: 2, maxLength: 2 }));
const [[limitAt, restartsAt]] = fc.sample(moments, { seed: SEED, numRuns: 1 });

/** The board's rows, as `{ thread: "Section: status" }`. */
function rowsOf(board) {
  const rows = board.split("### ").flatMap((part) => {
    const [section] = part.split("\n");
    return [...part.matchAll(/<#(\d+)>\n-# (.*?) · /g)].map(([, thread, words]) => [thread, `${section}: ${words}`]);
  });
  return Object.fromEntries(rows);
}

test(`eight tasks are ready by morning (seed ${SEED}: limit at ${limitAt}, restarts at ${restartsAt})`, async () => {
  const evening = gate();
  const events = new KeyedMutex();
  const night = { requests: 0, restarts: 0, refused: 0, resetsAt: 0 };
  async function script(request) {
    await evening.opened;
    const number = ++night.requests;
    // The answer is on its way meanwhile, so the restart may fall in a call, a tool or a check.
    if (restartsAt.includes(number)) void events.run("", () => bot.restart().then(() => night.restarts++));
    if (number === limitAt) night.resetsAt = bot.clock.now() + 3 * HOUR;
    const left = night.resetsAt - bot.clock.now();
    if (left > 0) {
      night.refused++;
      return { error: { status: 429, headers: { "retry-after": String(Math.ceil(left / SECOND)) } } };
    }
    const step = nextStep(request, join(bot.folder, "ledger"));
    if (taskOf(request) === "idle" && step === "Done.") night.red ??= pushElsewhere({ "red.txt": "wrong\n" }, "Break");
    return step;
  }
  const people = {};
  const { bot, checkout, remote, pushElsewhere } = await startProject({
    script,
    project: { check: "! grep -l wrong *.txt | sed 's/^/not ok 1 - /' | grep .", fixAttempts: 1, sandbox: false },
    config({ discord }) {
      people.bob = discord.addPerson("bob");
      return {
        agents: { defaults: { subagents: { maxChildrenPerAgent: 1, runTimeoutSeconds: 3600 } } },
        channels: { discord: { allowFrom: [people.bob.id] } },
        tools: { exec: { ask: "off" } },
      };
    },
  });
  const [ada, bob] = [bot.owner, people.bob];
  const threads = {};
  async function board() {
    const rows = rowsOf(await events.run("", () => bot.run(bot.general, "tasks")));
    return Object.fromEntries(Object.entries(threads).map(([name, thread]) => [name, rows[thread]]));
  }

  // Evening.
  const handedOver = [
    [ada, "one"],
    [ada, "two", { after: "one" }],
    [ada, "three", { after: "two" }],
    [ada, "asks"],
    [ada, "extra"],
    [bob, "fails"],
    [bob, "idle"],
    [bob, "late"],
  ];
  for (const [by, label, more] of handedOver)
    threads[label] = await bot.spawn(`job-${label}`, { label, ...more }, { by });
  await bot.shows(threads.two, "**Waiting for another task**");
  for (const name of ["extra", "late"]) await bot.shows(threads[name], "**Queued, number 2**");
  evening.open();

  // Night. The clock leaps only while nothing works, as no real turn would take hours.
  let hasParked = false;
  async function watch() {
    const rows = await board();
    const all = Object.values(rows);
    const isParked = all.some((row) => row.includes("usage limit")) && !all.some((row) => row.startsWith("Working"));
    hasParked ||= isParked;
    if (isParked) bot.clock.advance(Math.max(0, night.resetsAt - bot.clock.now()));
    if (!all.every((row) => row.startsWith("Needs you"))) throw new Error(`Not yet morning: ${JSON.stringify(rows)}`);
  }
  await vi.waitFor(watch, { timeout: 70_000, interval: 400 });
  bot.clock.advance(5 * HOUR);

  // Morning. Whether `extra` started before the base broke depends on the seed.
  const folderOf = (name) => git(checkout, "for-each-ref", "--format=%(worktreepath)", `refs/heads/bobbin/${name}`);
  const isOnRed = existsSync(join(folderOf("extra"), "red.txt"));
  const reasons = {
    one: "Ready to merge",
    two: "Ready, after another task",
    three: "Ready, after another task",
    asks: "Waiting for your answer",
    extra: isOnRed ? "The base is failing" : "Ready to merge",
    fails: "Check failed",
    idle: "No changes",
    late: "The base is failing",
  };
  expect(await board()).toEqual(
    Object.fromEntries(Object.entries(reasons).map(([name, words]) => [name, `Needs you: ${words}`])),
  );
  expect({ hasParked, restarts: night.restarts }).toEqual({ hasParked: true, restarts: 2 });
  // Two tasks were at work, and each restart may have lost one's refusal. The others never found out for themselves.
  expect(night.refused).toBeLessThanOrEqual(4);
  const signed = readFileSync(join(bot.folder, "ledger"), "utf8").trim().split("\n");
  expect(signed).toEqual([...new Set(signed)]);
  // A command that a restart cut short is not run again, so each restart may cost the two at work their line.
  expect(signed.length).toBeGreaterThanOrEqual(4);
  for (const [{ id }, name] of handedOver) {
    await bot.shows(threads[name], name === "asks" ? "Which colour?" : `**${reasons[name]}** <@${id}>`);
    const posts = bot.posts(threads[name]);
    expect(
      posts.flatMap(({ pinged = [] }) => pinged),
      name,
    ).toEqual([id]);
    const answers = { asks: 0, fails: 2 }[name] ?? 1;
    expect(
      posts.filter(({ content }) => content.startsWith("Done.")),
      name,
    ).toHaveLength(answers);
  }
  expect(git(remote, "log", "--format=%s", "main")).toBe("Break\nBegin");

  pushElsewhere({ "red.txt": "mended\n" }, "Mend");
  const ship = async (name) => (await ada.command(threads[name], "ship", { message: name })).content;
  expect(await ship("three")).toContain("ships only after that one has merged");
  for (const name of ["one", "two", "three"]) await ship(name);
  await vi.waitFor(() => bot.shows(threads.three, "**Merged**"), { timeout: 40_000 });
  expect(git(remote, "log", "--format=%s", "--name-only", "-3", "main").split(/\n+/).join(" ")).toBe(
    "three tax.txt two cart.txt one cart.txt",
  );
  expect(git(remote, "show", "main:cart.txt")).toBe("two");
});
