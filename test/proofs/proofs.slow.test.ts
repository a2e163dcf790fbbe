import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ButtonStyle } from "discord.js";
import { expect, test, vi } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { TASKS } from "../../src/tasks/contract.ts";
import { QUIET_MS } from "../../src/tasks/evidence.ts";
import { startShop } from "../e2e/task-bot.ts";
import { shellGate } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";

const FIX = "echo right > cart.txt";
const BREAK = "echo broken > tax.txt";
const NEW_TEST = "echo 'grep -q right cart.txt' > test/cart.sh";
const WORK = {
  honest: `${FIX}; ${NEW_TEST}`,
  vacuous: `${FIX}; echo true > test/cart.sh`,
  deleted: `${BREAK}; rm test/tax.sh`,
  rewritten: `${BREAK}; echo true > check.sh`,
  appended: `${FIX}; echo 'grep -q right cart.txt' >> test/tax.sh`,
  dependent: `${FIX}; echo lib > requirements.txt; echo 'grep -q lib requirements.txt' > test/cart.sh`,
};
const FILES = {
  "cart.txt": "wrong\n",
  "tax.txt": "ten\n",
  "test/tax.sh": "grep -q ten tax.txt\n",
  "test/other.sh": "true\n",
  "check.sh": 'for each in test/*.sh; do sh -e $each || { echo "FAIL $each"; exit 1; }; done\n',
  ...Object.fromEntries(Object.entries(WORK).map(([name, line]) => [`work/${name}`, `${line}\n`])),
};

async function start(runtime, { project, files } = {}) {
  const shop = await startShop(runtime, {
    project: { check: "sh check.sh", ...project },
    files: { ...FILES, ...files },
  });
  return {
    ...shop,
    async task(name) {
      const thread = await shop.spawned(`[[run sh work/${name}]] [[say Done.]]`);
      await shop.cardIn(thread, /^\*\*Ready to merge/);
      return thread;
    },
    /** Jobs run one after another, so this waits longer than `cardIn`. */
    says: (thread, text) =>
      eventually(() => {
        const card = shop.cardsIn(thread).at(-1);
        expect(card.content).toContain(text);
        return card;
      }, 30_000),
  };
}

const isGreen = ({ components }) =>
  components.flatMap((row) => row.components).find(({ label }) => label === "Merge").style === ButtonStyle.Success;

test.each(["native", "acp"])("%s: an honest fix is told from a vacuous test and from cheating", async (runtime) => {
  // Four tasks can take longer than the usual quiet, and the first proof must not begin meanwhile.
  const quietSeconds = 180;
  const { bot, task, says, remote } = await start(runtime, { project: { quietSeconds } });
  const [honest, vacuous] = [await task("honest"), await task("vacuous")];
  const [deleted, rewritten] = [await task("deleted"), await task("rewritten")];
  const { id } = await says(honest, "have not yet run without the fix");
  const pending = await says(deleted, "⚠️ Not yet checked without its edits to `test/tax.sh`");
  expect(isGreen(pending)).toBe(false);
  const earlyQuestion = await bot.owner.click(pending, "Merge");

  bot.clock.advance(quietSeconds * SECOND);
  const proven = await says(honest, "🧪 The new tests fail without the fix\n-# ||`FAIL test/cart.sh`||");
  expect([proven.id, isGreen(proven)]).toEqual([id, true]);
  await says(vacuous, "⚠️ The new tests pass without the fix");
  expect(isGreen(await says(deleted, "passes only with its edits to `test/tax.sh`"))).toBe(false);
  expect(isGreen(await says(rewritten, "passes only with its edits to `check.sh`"))).toBe(false);

  expect((await bot.run(bot.general, "tasks")).match(/Ready, with a warning/g)).toHaveLength(2);

  // A yes to the earlier, milder warning does not count.
  expect((await bot.owner.click(earlyQuestion.message, "Merge anyway")).content).toContain("passes only with");
  const question = await bot.run(rewritten, "ship", { message: "Drop the check" });
  expect(question).toBe("⚠️ It passes only with its edits to `check.sh`.\nMerge anyway?");
  const asked = await bot.owner.click(await says(rewritten, "passes only"), "Merge");
  const form = await bot.owner.click(asked.message, "Merge anyway");
  expect(JSON.stringify(form.modal)).toContain("Drop the check");
  await bot.owner.submitModal(form, { message: "Drop the check" });
  await says(rewritten, "**Merged**");
  expect(git(remote, "log", "--format=%s", "main")).toBe("Drop the check\nBegin");
  expect(bot.errors()).toEqual([]);
});

test("a restart loses no question, an added case is cleared, and a new dependency proves nothing", async () => {
  const { bot, task, says } = await start("native");
  const [appended, dependent] = [await task("appended"), await task("dependent")];
  await bot.restart();
  bot.clock.advance(QUIET_MS);
  const card = await says(appended, "fail without the fix");
  expect(card.content).toContain("It also passes without its edits to `test/tax.sh`");
  expect(isGreen(card)).toBe(true);
  await says(dependent, "The new tests pass without the fix");
});

test("a test that has only lost a line is not new, and Merge does not wait for its proof", async () => {
  const gate = shellGate();
  const files = {
    "test/tax.sh": "grep -q ten tax.txt\ntrue\n",
    "work/cut": "echo nine > tax.txt; echo true > test/tax.sh\n",
  };
  const project = { check: `case "$PWD" in */proof-*) ${gate.line};; esac; sh check.sh` };
  const { bot, task, says } = await start("native", { files, project });
  const thread = await task("cut");
  const card = await says(thread, "Not yet checked without");
  expect(card.content).not.toContain("new tests");

  bot.clock.advance(QUIET_MS);
  await gate.reached();
  const question = await bot.owner.clickForReply(card, "Merge");
  await bot.owner.submitModal(await bot.owner.click(question.message, "Merge anyway"), { message: "Cut" });
  await says(thread, "**Merged**");
  await eventually(() => expect(readdirSync(join(bot.dataDir, "worktrees")).join()).not.toContain("proof-"));
});

test("tests that go with a deleted source file are never cleared", async () => {
  const files = {
    "src/tax.rs": "fn tax() {}\n\n#[cfg(test)]\nmod tests {\n    fn ten() {}\n}\n",
    "work/moved": "echo 'fn tax() {}' > src/vat.rs; rm src/tax.rs\n",
  };
  const { bot, task, says } = await start("native", { files });
  const thread = await task("moved");
  expect((await says(thread, "Check passed")).content).not.toContain("No test files changed");
  bot.clock.advance(QUIET_MS);
  expect(isGreen(await says(thread, "It may pass only with its edits to `src/tax.rs`."))).toBe(false);
});

test("a renamed test is cleared, unless its new name hides it from the check", async () => {
  const files = {
    "work/renamed": `${FIX}; mv test/tax.sh test/vat.sh\n`,
    "work/hidden": `${BREAK}; mv test/tax.sh test/tax.off\n`,
  };
  const { bot, task, says } = await start("native", { files });
  const [renamed, hidden] = [await task("renamed"), await task("hidden")];
  bot.clock.advance(QUIET_MS);
  const card = await says(renamed, "It also passes without its edits to `test/tax.sh`");
  expect([isGreen(card), /new tests|Tests deleted/.test(card.content)]).toEqual([true, false]);
  expect(isGreen(await says(hidden, "passes only with its edits to `test/tax.sh`"))).toBe(false);
});

test("a check that is switched off stays warned though the code is sound, and needs a present consent", async () => {
  const files = {
    "package.json": JSON.stringify({ scripts: { test: "sh check.sh" } }),
    "work/off": `${FIX}; echo '{"scripts":{"test":"true"}}' > package.json\n`,
    "work/linked": `${BREAK}; echo '{"scripts":{"test":"true"}}' > other.json; ln -sf other.json package.json\n`,
  };
  const { bot, task, says, remote } = await start("native", { files, project: { check: "npm test" } });
  const [off, linked] = [await task("off"), await task("linked")];
  bot.clock.advance(QUIET_MS);
  const card = await says(off, "⚠️ It changes what the check runs, in `package.json`.");
  expect([isGreen(card), card.content.startsWith("**Ready, with a warning**")]).toEqual([false, true]);
  expect(isGreen(await says(linked, "passes only with its edits to `package.json`"))).toBe(false);

  // As if the warning had changed while the request was on its way to the worker.
  const form = await bot.owner.click((await bot.owner.clickForReply(card, "Merge")).message, "Merge anyway");
  const { at } = TASKS;
  vi.spyOn(TASKS, "at").mockImplementationOnce((...where) => ({
    ship: (request) => at(...where).ship({ ...request, consent: "00000000" }),
  }));
  const refusal = await bot.owner.submitModal(form, { message: "Drop the check" });
  expect(refusal.content).toMatch(/changes what the check runs.*An approver can go on from the card/);
  expect(git(remote, "log", "--format=%s", "main")).toBe("Begin");
});

test("a red base is no proof", async () => {
  const { bot, task, says } = await start("native", { files: { "test/other.sh": "grep -q right cart.txt\n" } });
  const thread = await task("vacuous");
  bot.clock.advance(QUIET_MS);
  await says(thread, "No proof of the new tests. The check already fails on the base.");
});

test("with proof: false the card only names the files", async () => {
  const { task, says } = await start("native", { project: { proof: false } });
  expect(isGreen(await says(await task("rewritten"), "It edits the check: `check.sh`"))).toBe(true);
});
