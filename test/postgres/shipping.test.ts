import { join } from "node:path";
import { expect, test } from "vitest";
import { cardsOf, editingModel, inQueue, shellGate } from "../shipping/shop.ts";
import { git, makeRepository } from "../support/project.ts";
import { startCluster } from "./cluster.ts";

test("a project's worker takes a change from a mention to the base, once, though it is killed on the way", async () => {
  const gate = shellGate();
  const config = (bot) => {
    const { remote } = makeRepository(bot.folder);
    const shop = { source: `file://${remote}`, channels: [bot.general], sandbox: false, check: inQueue(gate.line) };
    return { projects: { shop } };
  };
  const cluster = await startCluster({ script: editingModel, config, workers: ["a"] });
  const { bot } = cluster;
  const remote = join(bot.folder, "shop.git");
  const { mergeable, tapMerge } = cardsOf(bot);
  const { id: thread } = bot.owner.say(bot.general, `${bot.mention} [[edit cart.txt right]]`);
  await tapMerge(await mergeable(thread), "Fix");
  await gate.reached();
  await cluster.kill("a");
  gate.open();
  await cluster.start("a");

  const { content } = await bot.shows(thread, "**Merged**");
  expect(content).toContain(git(remote, "rev-parse", "main").slice(0, 7));
  expect(git(remote, "log", "--format=%s", "main")).toBe("Fix\nBegin");
  expect(git(remote, "show", "main:cart.txt")).toBe("right");
});
