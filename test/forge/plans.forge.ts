import { expect, test } from "vitest";
import { call } from "../support/bot.ts";
import { startForgeShop } from "./shop.ts";

function script({ prompt, last }) {
  if (prompt.includes("[Plan first:")) return "Round up, which fixes #7";
  return last.role === "tool" ? "Done." : call("write", { path: "cart.txt", content: "right\n" });
}

test.for(["public", "private"])("a receipt holds the plan only of a public task: %s", async (privacy) => {
  const { bot, shows, tap, pull } = await startForgeShop("github", { script });
  const isPrivate = privacy === "private";
  const at = isPrivate
    ? bot.discord.addThread({ parentId: bot.general, name: "hush", private: true, by: bot.owner.id })
    : bot.general;
  const thread = await bot.spawn("Mend the total", {}, { command: "plan", at });
  await bot.owner.click(await bot.shows(thread, "The plan is ready"), "Approve plan");
  await tap(thread, "Open PR", "Mend the total");
  await shows(thread, "**Opened** pull request [#1]");
  const { body } = await pull();
  if (isPrivate) expect(body).not.toContain("Round up");
  else expect(body).toContain("```markdown\nRound up, which fixes issue #7\n```");
});
