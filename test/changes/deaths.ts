import { Life } from "../reliability/life.ts";
import { eventually } from "../support/bot.ts";

/**
 * Repeats an act, with Bobbin dying at its first write to those tables, then its second, and so on until it survives.
 * `verify` runs in the next life. Gives the writes that it died at. `isStop` is as in `Life`.
 */
export async function diesAtEachWrite(bot, tables, steps, { isStop } = {}) {
  async function beginLife() {
    const fate = { at: "nothing" };
    const life = new Life(bot, fate);
    await life.begin();
    return { fate, life };
  }
  await bot.stop();
  let { fate, life } = await beginLife();
  const deaths = [];
  for (let nth = 1; deaths.length === nth - 1; nth++) {
    await steps.prepare?.(nth);
    await eventually(async () => !(await life.database.hasOpenWork()));
    Object.assign(fate, { at: "write", nth, tables, isStop });
    await life.unlessDead(steps.act(nth));
    fate.at = "nothing";
    const { diedAt } = life;
    if (diedAt) {
      deaths.push(diedAt);
      await life.bury();
      ({ fate, life } = await beginLife());
    }
    await steps.verify(nth, diedAt);
  }
  await life.bury();
  return deaths;
}
