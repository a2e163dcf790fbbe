import { expect, test } from "vitest";
import { startForgeShop } from "./shop.ts";

test("a follower's pull request comes after the earlier one's merge, and holds only its own change", async () => {
  const { bot, forge, opened, card, tap, shows, head } = await startForgeShop("github", { project: { ship: "pr" } });
  const first = await opened();
  const second = await bot.spawn("[[edit tax.txt right]]", { after: "last" });
  await shows(second, "Ready, after another task");
  expect(await bot.run(second, "ship", { how: "pr", message: "Too soon" })).toContain("only after that one has merged");

  forge.push("main", { "other.txt": "other\n" });
  await tap(first, "Merge");
  await tap(second, "Open PR", "Add the tax", "which has merged");
  await card(second, "Merge", "Pull request");
  const tip = await head();
  expect(forge.git("rev-parse", `${tip}^`)).toBe(forge.git("rev-parse", "origin/main"));
  expect(forge.git("diff", "--name-only", "origin/main", tip)).toBe("tax.txt");
  expect(bot.errors()).toEqual([]);
});
