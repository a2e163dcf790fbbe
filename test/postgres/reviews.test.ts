import { expect, test } from "vitest";
import { cardsOf, editingModel } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { makeRepository } from "../support/repository.ts";
import { startCluster } from "./cluster.ts";

test("with two workers, the author's one reviews its change and takes the findings back", async () => {
  const config = (bot) => {
    const { remote } = makeRepository(bot.folder);
    return { projects: { shop: { source: `file://${remote}`, channels: [bot.general], sandbox: false } } };
  };
  const script = (request) =>
    request.prompt.includes("Review another agent's change") ? "[high] cart.txt:1 Wrong." : editingModel(request);
  const { bot } = await startCluster({ script, config, workers: ["a", "b"] });
  const { id: thread } = bot.owner.say(bot.general, `${bot.mention} [[edit cart.txt net]]`);
  await cardsOf(bot).mergeable(thread);

  // The card is out a moment before the turn has ended.
  await eventually(async () => (await bot.run(thread, "review")).includes("is reviewing"));
  void bot.owner.click(await bot.shows(thread, /^-# tree/), "Send to author");
  await bot.shows(thread, "Done.", 2);
  expect(bot.model.requests.at(-1).prompt).toMatch(/Answer the review.*Wrong\./s);
});
