import { expect, test, vi } from "vitest";
import { inQueue, shellGate, startShop } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { deleteHere, tablesWith } from "./helpers.ts";

vi.setConfig({ testTimeout: 90_000 });

test("a task can be deleted once its work is merged or discarded, and not before", async () => {
  const queue = shellGate();
  const { bot, task, tapMerge, onBase, worktrees } = await startShop({ project: { check: inQueue(queue.line) } });
  const merged = await task("cart.txt", "aardvark");
  const discarded = await task("other.txt", "walrus");
  for (const { thread } of [merged, discarded]) expect(await deleteHere(bot.owner, thread)).toContain("is not merged");

  await tapMerge(merged.card, "Fix the cart");
  await queue.reached();
  expect(await deleteHere(bot.owner, merged.thread)).toContain("is being shipped");
  queue.open();
  await bot.shows(merged.thread, "Merged");
  await eventually(async () => (await deleteHere(bot.owner, merged.thread)) === "Deleted.");

  await bot.owner.click((await bot.owner.click(discarded.card, "Discard")).message, "Discard");
  await bot.shows(discarded.thread, "**Discarded**");
  const [, target] = /`(\w{8})`/.exec(await bot.run(bot.general, "search", { query: "walrus" }));
  expect(await deleteHere(bot.owner, bot.general, { target })).toBe("Deleted.");

  expect(onBase("cart.txt")).toBe("aardvark");
  expect(worktrees()).toEqual([]);
  // One word, since a branch is named after them too.
  for (const said of ["aardvark", "walrus"])
    await eventually(async () => expect(await tablesWith(bot, said)).toEqual([]));
});
