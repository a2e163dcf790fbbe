import { expect, test } from "vitest";
import { cardsOf, editingModel } from "../shipping/shop.ts";
import { makeRepository } from "../support/repository.ts";
import { startCluster } from "./cluster.ts";

test("a project's worker finds a collision, and after a kill still brings the base in", async () => {
  const config = (bot) => {
    const { remote } = makeRepository(bot.folder);
    return { projects: { shop: { source: `file://${remote}`, channels: [bot.general], sandbox: false } } };
  };
  const cluster = await startCluster({ script: editingModel, config, workers: ["a"] });
  const { bot } = cluster;
  const { mergeable, tapMerge } = cardsOf(bot);
  async function task(text) {
    const { id } = bot.owner.say(bot.general, `${bot.mention} [[edit cart.txt ${text}]]`);
    await mergeable(id);
    return id;
  }
  const [first, second] = [await task("net"), await task("gross")];
  await tapMerge(await bot.shows(first, `Collides with <#${second}>`), "Fix");
  const card = await bot.shows(second, "**conflicts**");
  expect(card.content).not.toContain("Collides");
  await cluster.kill("a");
  await cluster.start("a");

  void bot.owner.click(card, "Update");
  await bot.shows(second, "It conflicts in `cart.txt`, which goes to the agent.");
});
