import { expect, test } from "vitest";
import { threadsOn } from "../races/track.ts";
import { editingModel, shellGate } from "../shipping/shop.ts";
import { makeRepository } from "../support/repository.ts";
import { startCluster } from "./cluster.ts";

test("a race runs on its project's worker, and outlives that worker and the Discord process", async () => {
  const gate = shellGate();
  const config = (bot) => {
    const { remote } = makeRepository(bot.folder);
    return {
      projects: { shop: { source: `file://${remote}`, channels: [bot.general], sandbox: false, check: gate.line } },
    };
  };
  const cluster = await startCluster({ script: editingModel, config });
  const { bot } = cluster;
  await bot.run(bot.general, "race", { task: "[[edit cart.txt right]]", agents: "local/m, local/other" });
  const [first, second] = threadsOn(await bot.shows(bot.general, "**Race**"));
  const worker = await cluster.workerOf(first);
  expect(await cluster.workerOf(second)).toBe(worker);
  await gate.reached();
  await Promise.all([cluster.kill(worker), cluster.kill("discord")]);
  gate.open();
  await cluster.start(worker);
  await cluster.start("discord");

  await bot.shows(bot.general, "2 of 2 passed");
  await bot.owner.click(await bot.shows(bot.general, "**Race**"), "Keep 2");
  await bot.shows(first, "**Discarded**");
  expect(await bot.run(bot.general, "usage")).toMatch(/`local\/other`.*\n.*won 1 of 1 race/);
  expect(bot.texts(bot.general)).toHaveLength(2);
}, 120_000);
