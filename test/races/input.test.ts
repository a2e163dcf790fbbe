import { expect, test } from "vitest";
import { startTrack } from "./track.ts";

test("bad input gets a clear line, and starts nothing", async () => {
  const { bot, race, branches } = await startTrack(
    {},
    { config: { agents: { defaults: { subagents: { maxChildrenPerAgent: 3 } } } } },
  );
  expect(await race("scripted")).toContain("two to four agents, and `agents` names 1");
  expect(await race("scripted,")).toContain("names 1");
  expect(await race("a, b, c, d, e")).toContain("names 5");
  expect(await race("scripted, nobody")).toContain("There is no coding agent `nobody`");
  expect(await race("local/m, droid")).toContain("`droid` is not installed");
  expect(await race("local/m, nowhere/x")).toContain("`nowhere` is not a provider");
  expect(await race("local/m, anthropic/x")).toContain("needs ANTHROPIC_API_KEY");
  expect(await race("local/m, local/m, scripted, scripted")).toContain("4 entrants would pass your limit of 3");
  for (const place of [bot.discord.addChannel({ name: "chat" }), bot.owner.dm()])
    expect(await bot.run(place, "race", { task: "x", agents: "scripted, local/m" })).toContain("needs a repository");
  expect([bot.discord.threads(), bot.texts(bot.general), branches(), bot.model.requests]).toEqual([[], [], [], []]);

  const suggested = async (typed) =>
    (await bot.owner.autocomplete(bot.general, "race", "agents", typed)).map(({ value }) => value);
  expect(await suggested("")).toEqual(["scripted", "local/m", "local/other"]);
  expect(await suggested("scripted,OTH")).toEqual(["scripted, local/other"]);
  expect(await suggested("scripted, ")).toEqual(["scripted, local/m", "scripted, local/other"]);
  expect(await suggested("local/m scripted")).toEqual(["local/m, scripted", "local/m, scripted, local/other"]);
  expect(await suggested("a, b, c, d, ")).toEqual([]);
});
