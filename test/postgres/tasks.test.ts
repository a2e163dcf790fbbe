import { join } from "node:path";
import { expect, test } from "vitest";
import { cardsOf, labelsOf } from "../shipping/shop.ts";
import { call } from "../support/bot.ts";
import { git, makeRepository } from "../support/repository.ts";
import { startCluster } from "./cluster.ts";

function script({ prompt, last }) {
  if (prompt.includes("add the tax"))
    return last.role === "tool" ? "Done." : call("write", { path: "tax.txt", content: "ten\n" });
  if (prompt.includes("[Plan first:")) return "I will mend the total.";
  if (prompt.includes("I approve the plan") && last.role !== "tool")
    return call("ask_user", { question: "Which total?", options: ["Net", "Gross"] });
  return last.text.includes("Gross") ? call("write", { path: "cart.txt", content: "gross\n" }) : "Done.";
}

test("on a worker, a task plans, asks, is followed, merged and reverted", { timeout: 120_000 }, async () => {
  const config = (bot) => {
    const { remote } = makeRepository(bot.folder);
    return {
      projects: { shop: { source: `file://${remote}`, channels: [bot.general], sandbox: false, check: "true" } },
    };
  };
  const cluster = await startCluster({ script, config, workers: ["a"] });
  const { bot } = cluster;
  const remote = join(bot.folder, "shop.git");
  const { mergeable, tapMerge } = cardsOf(bot);
  const withButton = (thread, label) =>
    bot.discord.waitFor(() => bot.posts(thread).find((post) => labelsOf(post).includes(label)));

  const first = await bot.spawn("mend the total", {}, { command: "plan" });
  const plan = await withButton(first, "Approve plan");
  const second = await bot.spawn("add the tax", { after: "mend" });
  await bot.shows(second, "**Waiting for another task**");
  await cluster.kill("a");
  await cluster.start("a");
  await bot.owner.click(plan, "Approve plan");
  await bot.owner.click(await withButton(first, "Gross"), "Gross");

  const card = await mergeable(first);
  expect((await bot.owner.clickForReply(card, "Diff")).content).toContain("+gross");
  await bot.shows(second, "**Ready, after another task**");
  await tapMerge(card, "Mend the total");
  await bot.shows(first, "**Merged**");
  await tapMerge(await mergeable(second), "Add the tax");
  await bot.owner.clickForReply(await withButton(second, "Revert"), "Revert");
  await bot.shows(second, "Reverted by");
  expect(git(remote, "log", "--format=%s", "main")).toBe('Revert "Add the tax"\nAdd the tax\nMend the total\nBegin');
  expect(git(remote, "ls-tree", "--name-only", "main")).toBe("cart.txt");
});
