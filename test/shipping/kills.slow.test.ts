import { expect, onTestFinished, test } from "vitest";
import { bobbin, Program } from "../../bench/program.ts";
import { Life } from "../reliability/life.ts";
import { eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";
import { inQueue, shellGate, startShop } from "./shop.ts";

const RUNTIMES = ["native", "acp"];
/** The outbox has crash tests of its own. */
const TABLES = ["taskRecords", "shipments"];

/** The thread names each commit once, and its worktree stands clean on the latest. */
function expectLandedOnce({ bot, remote, checkout, worktrees }, thread) {
  const commits = git(remote, "log", "--reverse", "--grep=Assisted-by", "--format=%H", "main").split("\n");
  const named = bot.texts(thread).flatMap((text) => /\*\*Merged\*\*.* as `(\w+)`/.exec(text)?.[1] ?? []);
  expect(named).toEqual(commits.map((commit) => commit.slice(0, 7)));
  expect(worktrees().map((path) => [git(path, "rev-parse", "HEAD"), git(path, "status", "--short")])).toEqual([
    [commits.at(-1), ""],
  ]);
  expect(git(checkout, "for-each-ref")).not.toContain("merge-");
  expect(bot.texts(thread).join("\n")).not.toMatch(/Not merged|had this change|merge queue/);
  expect(bot.texts(thread).at(-1)).toContain("**Merged**");
}

test.each(RUNTIMES)(
  "%s: a ship lands once, at whichever of its steps Bobbin dies",
  { timeout: 300_000 },
  async (runtime) => {
    const shop = await startShop({ runtime, project: { check: "true" }, start: false });
    const { bot } = shop;
    async function beginLife() {
      const fate = { at: "nothing" };
      const life = new Life(bot, fate);
      await life.begin();
      return { fate, life };
    }
    let { fate, life } = await beginLife();
    const isQuiet = async () => !(await life.database.hasOpenWork());
    const { thread } = await shop.task("cart.txt", "first");
    const deaths = [];
    for (let nth = 1; ; nth++) {
      await shop.edit(thread, "cart.txt", `version ${nth}`);
      await eventually(isQuiet);
      shop.pushElsewhere({ "other.txt": `${nth}\n` }, "Elsewhere");
      const hasLanded = () => shop.subjects().includes(`Ship ${nth}`);
      const ship = () => bot.run(thread, "ship", { message: `Ship ${nth}` });
      Object.assign(fate, { at: "write", nth, tables: TABLES });
      const reply = await life.unlessDead(ship());
      await eventually(async () => life.isDead || (hasLanded() && (await isQuiet())));
      const { diedAt } = life;
      if (diedAt) {
        deaths.push(diedAt);
        await life.bury();
        ({ fate, life } = await beginLife());
        // It never said that it had taken the request, so the person asks again.
        if (!reply) await ship();
      }
      await eventually(async () =>
        expect([hasLanded(), await isQuiet()], `${nth}: ${bot.texts(thread).slice(-2)}`).toEqual([true, true]),
      );
      expect(shop.subjects().filter((subject) => subject.startsWith("Ship"))).toHaveLength(nth);
      await eventually(() => expectLandedOnce(shop, thread));
      expect(await life.database.rowsIn("shipments")).toBe(nth);
      if (!diedAt) break;
    }
    await life.bury();
    // The request, the checked commit, the outcome, and the move of the files.
    expect(deaths.filter((step) => step === "set in taskRecords").length).toBeGreaterThanOrEqual(4);
  },
);

const STEPS = RUNTIMES.flatMap((runtime) => ["check", "pre-receive", "post-receive"].map((step) => [runtime, step]));

test.each(STEPS)("%s: a ship lands once after kill -9 in %s", async (runtime, step) => {
  const gate = shellGate();
  const project = { check: step === "check" ? inQueue(gate.line) : "true" };
  const shop = await startShop({ runtime, project, start: false });
  const { bot } = shop;
  async function launch() {
    const program = new Program({ args: bobbin("start"), cwd: bot.folder, env: { ...bot.env, LOG_LEVEL: "info" } });
    onTestFinished(() => program.end("SIGKILL"));
    await program.ready();
    return program;
  }
  const first = await launch();
  const { thread, card } = await shop.task("cart.txt", "right");
  if (step !== "check") shop.hook(step, gate.line);
  await shop.tapMerge(card, "Fix");
  await gate.reached();
  await first.end("SIGKILL");
  gate.open();
  await launch();
  await eventually(() => expectLandedOnce(shop, thread));
  expect(shop.subjects()).toEqual(["Fix", "Begin"]);
});
