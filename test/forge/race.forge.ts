import { expect, test } from "vitest";
import { threadsOn } from "../races/track.ts";
import { labelsOf } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { startForgeShop } from "./shop.ts";

test("an entrant has shipped once its pull request is merged, and not while that is only open", async () => {
  const { bot, card, shows, tap } = await startForgeShop("github");
  await bot.run(bot.general, "race", { task: "[[edit cart.txt right]]", agents: "local/m, local/other" });
  await shows(bot.general, "2 of 2 passed");
  const threads = threadsOn(await shows(bot.general, "**Race**"));
  for (const thread of threads) {
    await tap(thread, "Open PR", "Mend the total");
    await card(thread, "Merge", "Pull request");
  }
  const [first, second] = threads;
  await bot.owner.click((await bot.owner.command(first, "discard")).message, "Discard");
  expect(labelsOf(await shows(bot.general, "`local/m`** · Discarded"))).toEqual(["Keep 2"]);

  await tap(second, "Merge");
  await shows(bot.general, "`local/other`** · 🚢 shipped\n✅ Check passed");
  await eventually(async () =>
    expect(await bot.run(bot.general, "usage")).toMatch(/`local\/other` .* 1 shipped\n.*won 1 of 1 race/),
  );
});
