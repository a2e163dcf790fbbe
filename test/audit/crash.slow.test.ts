import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { Life } from "../reliability/life.ts";
import { startBot } from "../support/bot.ts";
import { ASKING, gistOf, shellModel, trailOf } from "./trail.ts";

const COMMAND = "echo ran >> ran.log";
const AT_ONCE = 3;
const PATIENCE_MS = 60_000;

/** A spawn, an approval, a command and a setting, with a crash after the `nth` write to `tables`. Gives that write. */
async function play(nth, tables) {
  const bot = await startBot({ script: shellModel, discord: { interactionDeadlineMs: PATIENCE_MS }, start: false });
  const first = new Life(bot, { at: "write", nth, tables });
  let life = first;
  await life.begin();
  const thread = () => bot.discord.threads()[0]?.id;
  const find = (pattern) => thread() && bot.posts(thread()).find(({ content }) => pattern.test(content));

  /** `ask` is what a person does, again after the crash if it has had no effect. */
  async function until(check, ask) {
    const deadline = Date.now() + PATIENCE_MS;
    for (let askedIn: Life | undefined; ; await delay(5)) {
      if (Date.now() > deadline) throw new Error(`After write ${nth} (${first.diedAt}), never came true: ${check}`);
      if (life.isDead) {
        await life.bury();
        life = new Life(bot);
        await life.begin();
      } else if (await check()) {
        if (!life.isDead) return;
      } else if (ask && askedIn !== life) {
        askedIn = life;
        await life.unlessDead(ask());
      }
    }
  }

  try {
    const { owner, general } = bot;
    await until(
      async () => (await life.database.hasOpenWork()) || thread(),
      () => owner.command(general, "subagents spawn", { task: `$ ${COMMAND}` }),
    );
    await until(() => find(ASKING));
    await until(
      async () => (await life.database.rowsIn("answers")) > 0,
      () => owner.click(find(ASKING), "Allow once"),
    );
    await until(async () => find(/\*\*success\*\*/) && !(await life.database.hasOpenWork()));
    let tries = 0;
    await until(
      async () => (await life.database.sql(`SELECT key FROM bindings WHERE value LIKE '%"idle":3600000%'`)).length > 0,
      () => ++tries && owner.command(thread(), "session idle", { duration: "1h" }),
    );

    const gists = (await trailOf(bot)).map(gistOf);
    const where = `after write ${nth} (${first.diedAt})`;
    expect(gists.slice(0, 3), where).toEqual(["spawned", `approved | ${COMMAND}`, `ran | ${COMMAND} | answer`]);
    const setting = expect.stringMatching(/^command \| \/session idle \| (done|unfinished)$/);
    // The watermark is written on a timer, so that crash can come before a command has been taken at all.
    const wasMissed = tries === 2 && first.diedAt === "set in watermarks" && gists.length === 4;
    expect(gists.slice(3), where).toEqual(Array(wasMissed ? 1 : tries).fill(setting));
    const log = join(bot.workspace, "ran.log");
    if (existsSync(log)) expect(readFileSync(log, "utf8")).toBe("ran\n");
    return first.diedAt;
  } finally {
    await life.bury();
    await Promise.all([bot.discord.close(), bot.model.close()]);
  }
}

async function crashAfterEachWrite(tables) {
  const deaths = [];
  let next = 1;
  const playOn = async () => {
    for (let diedAt = await play(next++, tables); diedAt; diedAt = await play(next++, tables)) deaths.push(diedAt);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, playOn));
  return deaths;
}

test("a crash after any write loses no entry, and doubles none", async () => {
  expect(await crashAfterEachWrite()).toEqual(expect.arrayContaining(["set in audit", "set in bindings"]));
}, 600_000);

// The order of all writes varies from run to run, so counting through them can step over one of these.
test("nor does a crash after each of the trail's own writes", async () => {
  expect((await crashAfterEachWrite(["audit"])).length).toBeGreaterThanOrEqual(5);
}, 600_000);
