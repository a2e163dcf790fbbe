import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bobbin, Program } from "../../bench/program.ts";
import { diesAtEachWrite } from "../changes/deaths.ts";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { shellGate } from "../shipping/shop.ts";
import { git, writeFiles } from "../support/repository.ts";
import { startTasks, writing } from "./tasks.ts";

/** Runs the bot as a process whose git waits at the gate whenever its arguments hold `word`. */
async function launchWith(bot, gate, word) {
  const folder = join(bot.folder, "slow-git");
  const script = `#!/bin/sh\ncase "$*" in *${word}*) ${gate.line}; exit 1;; esac\nPATH=\${PATH#*:} exec git "$@"\n`;
  writeFiles(folder, { git: script });
  chmodSync(join(folder, "git"), 0o755);
  const env = { ...bot.env, LOG_LEVEL: "info", PATH: `${folder}:${process.env.PATH}` };
  await bot.stop();
  const program = new Program({ args: bobbin("start"), cwd: bot.folder, env });
  onTestFinished(() => program.end("SIGKILL"));
  return program.ready();
}

test.each(RUNTIMES)(
  "%s: turns do not wait for a merge, and one that kill -9 cuts short is made up for",
  async (runtime) => {
    const gate = shellGate();
    const { bot, task, cardIn, exchange } = await startTasks(runtime);
    const first = await task({ "cart.txt": "net" });
    const program = await launchWith(bot, gate, "merge-tree");
    const second = await task({ "cart.txt": "gross" });
    await gate.reached();
    await exchange(second, "[[edit more.txt 1]] [[say Still here.]]", "Still here.");
    await cardIn(second, "2 files ·");
    await program.end("SIGKILL");
    gate.open();
    await bot.start();
    await cardIn(first, `Collides with <#${second}>`);
    await cardIn(second, `Collides with <#${first}>`);
  },
);

test.each(RUNTIMES)("%s: an Update that kill -9 cuts between the files and the branch is finished", async (runtime) => {
  const gate = shellGate();
  const { bot, task, cardIn, tap, read, prompts, pushElsewhere, folderOf, checkout } = await startTasks(runtime);
  const thread = await task({ "cart.txt": "mine" });
  const commit = pushElsewhere({ "cart.txt": "theirs\n" });
  git(checkout, "fetch", "-q");
  const program = await launchWith(bot, gate, "--mixed");
  tap(await cardIn(thread, "**conflicts**"), "Update");
  await gate.reached();
  await program.end("SIGKILL");
  gate.open();
  await bot.start();
  await bot.shows(thread, "Echo:");
  expect((await cardIn(thread)).content).not.toContain("has moved");
  expect(read(thread, "cart.txt")).toMatch(/^<{7} .*\nmine\n={7}\ntheirs\n>{7} .*\n$/);
  expect(git(folderOf(thread), "rev-parse", "HEAD")).toBe(commit);
  expect(prompts().filter((prompt) => prompt.includes("Resolve the conflicts"))).toHaveLength(1);
});

test("both cards learn of a collision and of its end, at whichever write Bobbin dies", async () => {
  const { bot, task, cardIn } = await startTasks("native");
  const threads = [await task({ "cart.txt": "net" }), await task({ "cart.txt": "gross" })];
  const [COLLIDING, AT_PEACE] = [/Collides with .*\n-# `cart.txt`/, /^(?!.*Collides)/s];
  const bothShow = (wanted) => Promise.all(threads.map((thread) => cardIn(thread, wanted)));
  async function change(text, wanted) {
    bot.owner.say(threads[1], writing({ "cart.txt": text }));
    await bothShow(wanted);
  }
  const [collide, agree] = [() => change("gross", COLLIDING), () => change("net", AT_PEACE)];
  // Each step shows on both cards, so no write of the one before counts towards the act's.
  async function diesDuring(act, wanted, prepare) {
    const deaths = await diesAtEachWrite(bot, ["collisions"], { prepare, act, verify: () => bothShow(wanted) });
    expect(deaths).toContain("set in collisions");
  }
  await bothShow(COLLIDING);
  await diesDuring(collide, COLLIDING, agree);
  // The first time, they collide already.
  await diesDuring(agree, AT_PEACE, (nth) => nth > 1 && collide());
});

test("an Update is done whole and once, at whichever write Bobbin dies", async () => {
  const shop = await startTasks("native", { project: { check: "true" } });
  const { bot, task, cardIn, tap, exchange, prompts, pushElsewhere, folderOf, checkout } = shop;
  const thread = await task({ "cart.txt": "mine" });
  const told = () => bot.texts(thread).filter((text) => text.includes("brought in")).length;
  const deaths = await diesAtEachWrite(bot, ["taskRecords", "sessions"], {
    async prepare(nth) {
      pushElsewhere({ [`${nth}.txt`]: "theirs" });
      git(checkout, "fetch", "-q");
      await exchange(thread, "[[say Looked.]]", "Looked.");
      await cardIn(thread, "has moved");
    },
    async act(nth) {
      tap(await cardIn(thread), "Update");
      await this.isUpdated(nth);
    },
    async isUpdated(nth) {
      await bot.discord.waitFor(() => told() >= nth);
      await cardIn(thread, /^\*\*Ready to merge.*\n1 file ·(?!.*has moved).*Check passed/s);
    },
    async verify(nth) {
      await this.isUpdated(nth);
      expect([told(), existsSync(join(folderOf(thread), `${nth}.txt`))]).toEqual([nth, true]);
      await exchange(thread, "[[say Seen.]]", "Seen.");
      expect(
        prompts()
          .at(-1)
          .match(/Bobbin has moved/g),
      ).toHaveLength(1);
    },
  });
  expect(deaths.filter((step) => step === "set in taskRecords").length).toBeGreaterThanOrEqual(4);
}, 240_000);
