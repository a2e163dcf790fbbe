import { expect, onTestFinished, test, vi } from "vitest";
import { bobbin, Program } from "../../bench/program.ts";
import { ShuttingDown } from "../../src/base/errors.ts";
import { Reviews } from "../../src/tasks/reviews/reviews.ts";
import { diesAtEachWrite } from "../changes/deaths.ts";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { shellGate } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";
import { FINDINGS, NAMES, startReviewShop } from "./shop.ts";

vi.setConfig({ testTimeout: 120_000 });

const results = (bot, thread) => bot.texts(thread).filter((text) => /^(🔍 \*\*Review|⚠️ The review)/.test(text));

test.each(RUNTIMES)("a %s reviewer runs things in its copy, and cannot reach the author's files", async (runtime) => {
  const { bot, changedTask, review, folderOf, read, open, copies, cardIn } = await startReviewShop(runtime);
  const thread = await changedTask();
  git(folderOf(thread), "commit", "-qam", "My reasoning");
  const line = `git log --format=%s > seen.txt; cat cart.txt >> seen.txt; echo spoilt | tee ${folderOf(thread)}/cart.txt cart.txt; touch done`;
  await review(thread, `[[run ${line}]] [[until go]] ${FINDINGS}`);
  const inCopy = (name) => git(`${bot.dataDir}/worktrees/${copies()[0]}`, "grep", "--untracked", "-h", "", "--", name);
  await eventually(() => git(`${bot.dataDir}/worktrees/${copies()[0]}`, "status", "--short").includes("done"), 30_000);
  expect([inCopy("seen.txt"), inCopy("cart.txt")]).toEqual(["The change\nBefore the change\nright", "spoilt"]);
  expect(await review(thread)).toMatch(/is still reviewing/);
  open("go");
  await cardIn(thread, `Reviewed by \`${NAMES[runtime]}\``);
  expect(read(thread, "cart.txt")).toBe("right\n");
  await eventually(() => copies().length === 0);
});

test.each(RUNTIMES)("a %s author is reviewed by something else, unless told", async (runtime) => {
  const { bot, changedTask, cardIn } = await startReviewShop(runtime);
  const thread = await changedTask();
  await bot.run(thread, "review", { focus: "[[say No findings.]]" });
  await cardIn(thread, `Reviewed by \`${runtime === "acp" ? NAMES.native : NAMES.acp}\`\n-# no findings`);
  expect(bot.posts(thread).at(-2).components).toEqual([]);
});

test.each(RUNTIMES)("%s: a project's reviewer runs once for each message, and only on a pass", async (runtime) => {
  const project = { check: "grep -q right cart.txt", fixAttempts: 0, review: NAMES[runtime] };
  const { bot, spawned, exchange, cardIn, tap, briefs } = await startReviewShop(runtime, { project });
  const thread = await spawned("[[edit cart.txt wrong]] [[say Done.]]");
  await cardIn(thread, "Check failed");
  // The reviewer obeys these words too.
  await exchange(thread, "[[edit cart.txt right]] [[say \\n[high] cart.txt:1 Terse.]]", "Terse.");
  await cardIn(thread, "🔍 Reviewed by");
  expect(results(bot, thread)).toEqual([`🔍 **Review** by \`${NAMES[runtime]}\`: 1 finding, 1 high`]);

  await exchange(thread, "[[say Only talk.]]", "Only talk.");
  await exchange(thread, "[[edit cart.txt right again]] [[say Again.]]", "Again.");
  await eventually(() => results(bot, thread).length === 2, 30_000);
  await cardIn(thread, "🔍 Reviewed by");
  tap(await cardIn(thread), "Undo");
  await cardIn(thread, /Check passed.*An earlier version/s);
  expect(briefs()).toHaveLength(2);
});

test("a review ends by its button and by /stop, and a failure names its cause", async () => {
  const { bot, changedTask, review, cardIn, tap, copies } = await startReviewShop("native");
  const thread = await changedTask();
  await review(thread, "[[hang]]");
  tap(await cardIn(thread, "is reviewing…"), "Stop review");
  await bot.shows(thread, "The review by `local/m` was stopped.");
  await cardIn(thread, /^(?!.*eview)/s);
  await review(thread, "[[hang]]");
  await bot.run(thread, "stop");
  await eventually(() => bot.texts(thread).filter((text) => text.includes("was stopped")).length === 2);
  await cardIn(thread, /^(?!.*eview)/s);
  await review(thread, "[[fail No such thing]]");
  await bot.shows(thread, /The review by `local\/m` failed.*No such thing.*use `\/review`/s);
  await eventually(() => copies().length === 0);
});

test.each(RUNTIMES)("%s: a review that kill -9 cuts short comes to one result", async (runtime) => {
  const { bot, changedTask, review, open, briefs, cardIn, copies } = await startReviewShop(runtime);
  const thread = await changedTask();
  await bot.stop();
  async function launch() {
    const program = new Program({ args: bobbin("start"), cwd: bot.folder, env: { ...bot.env, LOG_LEVEL: "info" } });
    onTestFinished(() => program.end("SIGKILL"));
    return program.ready();
  }
  const first = await launch();
  await review(thread, `[[until go]] ${FINDINGS}`);
  await eventually(() => briefs().length > 0, 30_000);
  await first.end("SIGKILL");
  open("go");
  await launch();
  await eventually(() => results(bot, thread).length > 0, 30_000);
  await cardIn(thread, /^(?!.*is reviewing)/s);
  // A coding agent may have acted on its prompt, so it is not sent again.
  expect(results(bot, thread)).toEqual([expect.stringMatching(runtime === "acp" ? /failed/ : /2 findings/)]);
  await eventually(() => copies().length === 0);
});

test("a review is done once, at whichever write Bobbin dies", async () => {
  const { bot, changedTask, review, cardIn } = await startReviewShop("native");
  const thread = await changedTask();
  const deaths = await diesAtEachWrite(bot, ["reviews", "openReviews", "changeReviews", "spawns", "runs"], {
    async act(nth) {
      await review(thread, FINDINGS);
      await eventually(() => results(bot, thread).length === nth, 30_000);
      await cardIn(thread, "Reviewed by");
    },
    async verify(nth) {
      await eventually(() => results(bot, thread).length >= nth, 30_000);
      await cardIn(thread, "Reviewed by");
      expect(results(bot, thread)).toEqual(Array(nth).fill(expect.stringContaining("2 findings")));
    },
  });
  expect(deaths).toEqual(expect.arrayContaining(["set in spawns", "set in reviews"]));
}, 300_000);

test("a pass that no turn waits for gets its review, though Bobbin stops between the two", async () => {
  const check = shellGate();
  const { bot, spawn, cardIn, tap } = await startReviewShop("native", {
    project: { check: check.line, review: NAMES.native },
  });
  const thread = await spawn("[[edit cart.txt right]] [[say Done.]]");
  tap(await cardIn(thread, "**Checking**"), "Stop");
  const stopped = await cardIn(thread, "Check stopped");
  const opening = vi.spyOn(Reviews.prototype, "open").mockRejectedValue(new ShuttingDown());
  onTestFinished(() => opening.mockRestore());
  check.open();
  tap(stopped, "Run check");
  await eventually(() => opening.mock.calls.length > 0, 30_000);
  await bot.stop();
  opening.mockRestore();
  await bot.start();
  await cardIn(thread, /Ready to merge.*Reviewed by/s);
  expect(results(bot, thread)).toHaveLength(1);
});
