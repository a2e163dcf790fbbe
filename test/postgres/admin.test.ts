import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { echo, eventually, gate } from "../support/bot.ts";
import { startCluster } from "./cluster.ts";

test("access that was added outlasts the bot's process, until it is removed", async () => {
  const cluster = await startCluster({ workers: ["a"] });
  const { bot } = cluster;
  const ada = bot.discord.addPerson("ada");
  await bot.run(bot.general, "access add", { who: ada.id });
  await cluster.kill("discord");
  await cluster.start("discord");
  await bot.spawned("hello", {}, { by: ada });
  await bot.run(bot.general, "access remove", { who: ada.id });
  expect((await ada.command(bot.general, "tasks")).content).toContain("may not use this bot");
});

test("a reload reaches each worker, by the command or by SIGHUP, and the status shows them", async () => {
  const held = gate();
  const script = (request) => (request.prompt.endsWith("held") ? held.opened.then(() => "Freed.") : echo(request));
  const cluster = await startCluster({ script, workers: ["a"] });
  const { bot } = cluster;
  const running = await bot.spawn("held");
  await eventually(() => bot.model.requests.length === 1);
  const ownFile = join(bot.folder, "b.json5");
  writeFileSync(ownFile, "{}");
  await cluster.start("b", { BOBBIN_CONFIG: ownFile, OPENAI_API_KEY: "unused" });

  writeFileSync(ownFile, "{ tols: {} }");
  cluster.configure({ agents: { defaults: { model: "local/other" } } });
  expect(await bot.run(bot.general, "admin reload")).toMatch(
    /Worker `a`: Reloaded. Changed: `agents.defaults.model`.\nWorker `b`: Nothing was changed.*tols/s,
  );
  await cluster.kill("b");
  await eventually(async () =>
    expect(await bot.run(bot.general, "admin status")).toMatch(
      /1 running.*Worker `a`: .* GB free\nWorker `b`: \*\*away\*\*/s,
    ),
  );
  held.open();
  await bot.shows(running, "Freed.");
  await bot.spawned();
  expect(bot.model.requests.map(({ body }) => body.model)).toEqual(["m", "other"]);

  cluster.configure({});
  const worker = cluster.running.a;
  worker.process.kill("SIGHUP");
  await eventually(() => worker.lines.filter((line) => line.includes("Reloaded the settings.")).length === 2);
  await bot.spawned();
  expect(bot.model.requests.at(-1).body.model).toBe("m");
});
