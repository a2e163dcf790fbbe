import { existsSync } from "node:fs";
import { basename } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bobbin, Program } from "../../bench/program.ts";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { startShop } from "../e2e/task-bot.ts";
import { shellGate } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";
import { diesAtEachWrite } from "./deaths.ts";

test.each(RUNTIMES)("%s: a check that kill -9 cuts short runs again, and the turn does not", async (runtime) => {
  const gate = shellGate();
  const { bot, spawn, cardIn, prompts } = await startShop(runtime, { project: { check: gate.line } });
  await bot.stop();
  async function launch() {
    const program = new Program({ args: bobbin("start"), cwd: bot.folder, env: { ...bot.env, LOG_LEVEL: "info" } });
    onTestFinished(() => program.end("SIGKILL"));
    return program.ready();
  }
  const first = await launch();
  const thread = await spawn("[[edit cart.txt right]] [[say Done.]]");
  await gate.reached();
  const asked = prompts().length;
  await first.end("SIGKILL");
  gate.open();
  await launch();
  await cardIn(thread, "✅ Check passed");
  expect(prompts()).toHaveLength(asked);
  expect(bot.texts(thread).filter((text) => text.includes("Done."))).toHaveLength(1);
});

test("a check that no turn waits for is taken up after a restart", async () => {
  const gate = shellGate();
  const { bot, spawn, cardIn, tap } = await startShop("native", { project: { check: gate.line } });
  const thread = await spawn("[[edit cart.txt right]] [[say Done.]]");
  tap(await cardIn(thread, "**Checking**"), "Stop");
  tap(await cardIn(thread, "Check stopped"), "Run check");
  await cardIn(thread, "**Checking**");
  await bot.stop();
  gate.open();
  await bot.start();
  await cardIn(thread, "✅ Check passed");
});

test.each(RUNTIMES)("%s: an undo is done whole and once, at whichever write Bobbin dies", async (runtime) => {
  const { bot, spawned, exchange, cardIn, read, prompts } = await startShop(runtime);
  const thread = await spawned("[[edit cart.txt kept]] [[say Kept.]]");
  const told = () => bot.texts(thread).filter((text) => text.startsWith("↩️")).length;
  const deaths = await diesAtEachWrite(bot, ["taskRecords", "entries", "sessions"], {
    async prepare(nth) {
      await exchange(thread, `More\n[[edit extra.txt ${nth}]] [[say Extra.]]`, "Extra.");
      await cardIn(thread, "2 files ·");
    },
    act: () => bot.run(thread, "undo"),
    async verify(nth) {
      await cardIn(thread, "1 file ·");
      expect([read(thread, "cart.txt"), read(thread, "extra.txt"), told()]).toEqual(["kept\n", undefined, nth]);
      await exchange(thread, "[[say Seen.]]", "Seen.");
      if (runtime === "acp")
        expect(
          prompts()
            .at(-1)
            .match(/undid the turn/g),
        ).toHaveLength(1);
      else expect(bot.model.requests.at(-1).raw).toMatch(/^(?!.*Extra).*Kept/s);
    },
  });
  expect(deaths.filter((step) => step === "set in taskRecords").length).toBeGreaterThanOrEqual(3);
});

test("a discard loses no file, at whichever write Bobbin dies", async () => {
  const { bot, spawned, cardIn, folderOf, checkout } = await startShop("native");
  const task = {};
  const deaths = await diesAtEachWrite(bot, ["taskRecords"], {
    async prepare(nth) {
      task.thread = await spawned(`[[edit cart.txt ${nth}]] [[say Done.]]`);
      task.card = await cardIn(task.thread);
      task.folder = folderOf(task.thread);
    },
    act: async () => bot.owner.click((await bot.owner.clickForReply(task.card, "Discard")).message, "Discard"),
    async verify(nth) {
      await bot.shows(task.thread, "**Discarded**");
      const ref = `refs/bobbin-discarded/${basename(task.folder)}`;
      await eventually(() => !existsSync(task.folder));
      expect(git(checkout, "show", `${ref}:cart.txt`)).toBe(`${nth}`);
    },
  });
  expect(deaths.filter((step) => step === "set in taskRecords").length).toBeGreaterThanOrEqual(3);
});
