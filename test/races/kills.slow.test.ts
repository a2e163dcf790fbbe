import { expect, onTestFinished, test } from "vitest";
import { bobbin, Program } from "../../bench/program.ts";
import type { StoredMessage } from "../../playground/discord/stand-in.ts";
import { diesAtEachWrite } from "../changes/deaths.ts";
import { shellGate } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { startTrack, threadsOn, WRONG } from "./track.ts";

const AT_ONCE = "[[edit cart.txt right]] [[say Done.]]";

test("a race of both runtimes goes on after kill -9, and its Keep works after another", async () => {
  const check = shellGate();
  const { bot, race, board, boards, pinged, pings, tap, cardIn, branches } = await startTrack(
    { m: WRONG },
    { project: { check: `${check.line}; grep -qx right cart.txt` } },
  );
  await bot.stop();
  let program: Program | undefined;
  async function relaunch(meanwhile) {
    await program?.end("SIGKILL");
    meanwhile?.();
    program = new Program({ args: bobbin("start"), cwd: bot.folder, env: { ...bot.env, LOG_LEVEL: "info" } });
    await program.ready();
  }
  onTestFinished(() => program.end("SIGKILL"));
  await relaunch();
  await race("scripted, local/m");
  await board(/Checking….*Checking…/s);
  await relaunch(check.open);
  await pinged("1 of 2 passed");
  const over = await board(/✅ Check passed.*\$0\.25.*❌ Check failed.*\$0\.25/s);

  await relaunch();
  tap(over, "Keep 1");
  await board(/🏆/);
  await cardIn(threadsOn(over)[1], "**Discarded**");
  await eventually(() => branches().length === 1);
  expect([boards().length, pings().length, bot.discord.threads().length]).toEqual([1, 1, 2]);
});

test("dying at any write of a race's start or end leaves one whole race, with one ping", async () => {
  const { bot, race, boards, pings } = await startTrack({}, { project: { check: undefined } });
  const deaths = await diesAtEachWrite(bot, ["races", "settledRaces", "spawns", "bindings"], {
    prepare: async () => undefined,
    async act(nth) {
      await race("local/m, local/other", `${AT_ONCE} ${nth}`);
      await eventually(() => pings().length === nth);
    },
    async verify(nth, diedAt) {
      await eventually(() => void expect(pings(), diedAt).toHaveLength(nth));
      // A restart may repost the board, which is then gone for a moment.
      await eventually(() => {
        expect(boards(), diedAt).toHaveLength(nth);
        expect(boards().at(-1).content, diedAt).toMatch(/Ready to merge\n.*\+1 −1.*Ready to merge\n.*\+1 −1/s);
      });
      expect(bot.discord.threads(), diedAt).toHaveLength(2 * nth);
    },
  });
  expect(deaths).toEqual(expect.arrayContaining(["set in races", "set in spawns", "set in bindings"]));
}, 600_000);

test("dying at any write of a Keep finishes it, and loses no entrant's work", async () => {
  const { bot, race, board, pings, tap, branches, discarded } = await startTrack({}, { project: { check: undefined } });
  let over: StoredMessage;
  const deaths = await diesAtEachWrite(bot, ["races", "settledRaces", "taskResults", "taskRecords", "bindings"], {
    async prepare(nth) {
      await race("local/m, local/other", `${AT_ONCE} ${nth}`);
      await eventually(() => pings().length === nth);
      over = await board();
    },
    async act() {
      tap(over, "Keep 2");
      await board(/🏆/);
    },
    async verify(nth, diedAt) {
      await board(/Discarded.*🏆 kept/s);
      await eventually(() => expect(branches(), diedAt).toEqual(Array(nth).fill(expect.stringMatching(/^other-/))));
      expect(discarded(), diedAt).toHaveLength(nth);
      expect(await bot.run(bot.general, "usage"), diedAt).toContain(`won ${nth} of ${nth}`);
    },
  });
  expect(deaths).toEqual(expect.arrayContaining(["set in races", "set in taskResults", "set in taskRecords"]));
}, 600_000);
