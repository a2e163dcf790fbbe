import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { labelsOf, startShop } from "../e2e/task-bot.ts";
import { shellGate } from "../shipping/shop.ts";

/** Its output tells the agent what to do. */
const GUIDING = `grep -q right cart.txt || { printf '[%s]]\\n' '[edit cart.txt right' '[say Fixed.'; exit 1; }`;

test.each(RUNTIMES)("%s: a failed check goes back to the agent before anybody is pinged", async (runtime) => {
  const { bot, spawned, cardIn, prompts } = await startShop(runtime, {
    project: { check: "sh check.sh" },
    files: { "cart.txt": "", "check.sh": GUIDING },
  });
  const thread = await spawned("[[edit cart.txt wrong]] [[say Done.]]");
  await cardIn(thread, "✅ Check passed");
  expect(prompts().join("\n")).toContain("attempt 1 of 2)\n[Bobbin ran `sh check.sh` on your changes: exit code 1]");
  expect(bot.texts(thread).join("\n")).toMatch(
    /Done\..*goes back to the agent \(1 of 2\).*Fixed\..*\*\*Ready to merge\*\* <@/s,
  );
});

test.each(RUNTIMES)(
  "%s: after its attempts the check goes to the person, and a new request gets new ones",
  async (runtime) => {
    const check = "printf '\\033[31m```@everyone broken\\n'; exit 3";
    const { bot, spawned, exchange, cardIn } = await startShop(runtime, { project: { check, fixAttempts: 1 } });
    const handedBack = () => bot.texts(thread).filter((text) => text.startsWith("🔁")).length;
    const thread = await spawned("[[edit cart.txt wrong]] [[say Done.]]");
    const card = await cardIn(thread, "Check failed");
    expect(card.content).toMatch(/exit code 3 · \S+\n```\n'''@everyone broken\n```/);
    expect(labelsOf(card)).toEqual(["Diff", "Run check", "Undo", "Review", "Discard"]);

    await exchange(thread, "[[say Only talk.]]", "Only talk.");
    await cardIn(thread);
    expect(handedBack()).toBe(1);
    const again = await exchange(thread, "[[edit cart.txt worse]] [[say Done.]]", "**Check failed** <@");
    expect(again.pinged).toEqual([bot.owner.id]);
    expect(handedBack()).toBe(2);
  },
);

test("Stop ends a turn's check and one that was asked for, and so does the time limit", async () => {
  const gate = shellGate();
  const { bot, spawn, cardIn, tap } = await startShop("native", { project: { check: gate.line } });
  const thread = await spawn("[[edit cart.txt right]] [[say Done.]]");
  const running = await cardIn(thread, "**Checking**");
  await gate.reached();
  expect(labelsOf(running)).toEqual(["Diff", "Stop", "Discard"]);
  tap(running, "Stop");
  tap(await cardIn(thread, "Check stopped"), "Run check");
  await cardIn(thread, "**Checking**");
  expect(await bot.run(thread, "stop")).toContain("Stopped");

  tap(await cardIn(thread, "Check stopped"), "Run check");
  await cardIn(thread, "**Checking**");
  const hurry = setInterval(() => bot.clock.advance(15 * MINUTE), 300);
  onTestFinished(() => clearInterval(hurry));
  await cardIn(thread, /Check failed.*timed out/s);
});

test("a message waits for a check that was asked for, so its edits are its own turn's", async () => {
  const gate = shellGate();
  const { bot, spawn, spawned, cardIn, tap, read } = await startShop("native", { project: { check: gate.line } });
  const thread = await spawn("[[edit cart.txt right]] [[say Done.]]");
  tap(await cardIn(thread, "**Checking**"), "Stop");
  tap(await cardIn(thread, "Check stopped"), "Run check");
  await cardIn(thread, "**Checking**");
  await bot.owner.say(thread, "Improve it [[edit cart.txt better]] [[say Improved.]]");
  await spawned("[[say Another task's whole turn.]]");
  expect(read(thread, "cart.txt")).toBe("right\n");

  gate.open();
  await bot.shows(thread, "Improved.");
  await cardIn(thread, "**Ready to merge** <@");
  expect(await bot.run(thread, "undo")).toContain("the turn `Improve it");
});

test("a check that formats is run on its result, and one that never settles says so", async () => {
  const check = "echo formatted > cart.txt; if [ -e noisy ]; then echo more >> log.txt; fi";
  const { spawned, exchange, cardIn, read } = await startShop("native", { project: { check } });
  const thread = await spawned("[[edit cart.txt messy]] [[say Done.]]");
  await cardIn(thread, "✅ Check passed");
  expect(read(thread, "cart.txt")).toBe("formatted\n");
  await exchange(thread, "[[edit noisy yes]] [[say Done.]]", "The files kept changing");
});

test("the check is confined as the project is", async () => {
  const project = (bot) => ({ sandbox: true, check: `echo out > ${bot.workspace}/escaped; true` });
  const { bot, spawned, cardIn } = await startShop("native", { project });
  await cardIn(await spawned("[[edit cart.txt right]] [[say Done.]]"), "✅ Check passed");
  expect(() => readFileSync(join(bot.workspace, "escaped"))).toThrow("ENOENT");
});
