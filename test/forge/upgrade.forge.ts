import { expect, test } from "vitest";
import { idFrom } from "../../src/base/ids.ts";
import { reinstall } from "../store/installation.ts";
import { eventually } from "../support/bot.ts";
import { startForgeShop } from "./shop.ts";

test("a pull request that format 2 opened is followed, and its old Merge button ends the task", async () => {
  const { bot, forge, shows, count, worktrees } = await startForgeShop("github", { start: false });
  const places = { FORGE: forge.double.url, CLONE: `shop-${idFrom(forge.url).slice(0, 8)}` };
  const { ids, pulls, oldCard } = await reinstall(bot, "format-2-pull-request.json", places);
  forge.double.pulls.push(...pulls);
  await bot.start();
  void bot.owner.click(oldCard(ids.PROPOSED), "Merge");
  await shows(ids.PROPOSED, "**Merged** into `main` as [#1]");
  await eventually(() => worktrees().length === 0, 40_000);
  expect(forge.git("log", "--format=%s", "origin/main")).toBe("Mend the total (#1)\nBegin");
  expect([forge.git("show", "origin/main:cart.txt"), count(ids.PROPOSED, "Pull request")]).toEqual(["right", 0]);
});
