import { expect, test } from "vitest";
import { startForgeShop } from "./shop.ts";

test("a token that is renewed takes effect at a reload", async () => {
  const { bot, forge, opened, card, configure, head } = await startForgeShop("github");
  const thread = await opened();
  const token = `ghp_${"renewed".repeat(5)}`;
  const commit = await head();
  forge.double.token = token;
  await expect.poll(() => bot.texts(thread).join("\n"), { timeout: 40_000 }).toContain("run `/admin reload`");

  await forge.report(commit, "unit", "passed");
  configure({ token });
  expect(await bot.run(bot.general, "admin reload")).toBe("Reloaded. Changed: `projects.shop.forge.token`.");
  await card(thread, "Merge", "1 check passed");
});
