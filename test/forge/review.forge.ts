import { expect, test } from "vitest";
import { call } from "../support/bot.ts";
import { startForgeShop } from "./shop.ts";

function script({ prompt, messages }) {
  if (prompt.includes("Review another agent's change")) return "[high] cart.txt:1 Fixes #1, @octocat.";
  const content = prompt.includes("Answer the review") ? "mended\n" : "right\n";
  return messages.at(-1).role === "tool" ? "Done." : call("write", { path: "cart.txt", content });
}

test("mending a review's findings starts no other, and the receipt says which tree was reviewed", async () => {
  const shop = await startForgeShop("github", { script, project: { review: "local/other" } });
  const { bot, task, card, shows, tap, pull, prompts } = shop;
  const thread = await task("Mend the total");
  await card(thread, "Open PR", "Reviewed by");
  void bot.owner.click(await shows(thread, "-# tree"), "Send to author");
  await shows(thread, "Done.", 2);
  await tap(thread, "Open PR", "Mend the total", "An earlier version was reviewed");
  await card(thread, "Merge", "Pull request");

  const { body } = await pull();
  expect(body).toMatch(/\*\*Review:\*\* `local\/other, on the earlier tree \w{40}: 1 finding, 1 high`/);
  expect(body).not.toContain("octocat");
  expect(prompts.filter((prompt) => prompt.includes("Review another agent's change"))).toHaveLength(1);
});
