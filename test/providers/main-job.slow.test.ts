import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { launch } from "../support/launch.ts";
import { FORMATS, noteTaker, startProviderBot } from "../support/providers/provider-bot.ts";

const SLOW = 120_000;
const COMPACT_AT = 50_000;

function script(request) {
  if (!request.prompt.endsWith("a long story")) return noteTaker(request);
  return { text: `Once upon a time. ${"Baa. ".repeat(200)}`, usage: { input: COMPACT_AT + 1 } };
}

test.each(FORMATS)("the built bot runs the main job under the rules of $id", { timeout: SLOW }, async (format) => {
  const { bot, providers } = await startProviderBot([format], {
    script,
    defaults: { contextLimits: { compactAtTokens: COMPACT_AT } },
    discord: { interactionDeadlineMs: SLOW },
    start: false,
  });
  const { requests } = providers[format.id];
  const { child, ended } = launch(bot);
  await bot.discord.online(SLOW);
  async function ask(place, words, answer) {
    bot.owner.say(place, words);
    await bot.shows(place, answer);
    return JSON.stringify(requests.at(-1).body);
  }

  await ask(bot.general, `${bot.mention} the flock is in the north field`, "echo: the flock");
  const thread = await bot.spawned("two notes on sheep");
  await bot.shows(thread, "Wrote 2 notes on sheep");
  expect(readdirSync(bot.workspace)).toEqual(expect.arrayContaining(["sheep-1.txt", "sheep-2.txt"]));
  expect(await ask(thread, "and the goats", "echo: and the goats")).toContain("north field");

  expect(await bot.run(thread, "unfocus")).toContain("Unbound");
  await bot.run(thread, "focus", { target: "1" });
  expect(await ask(thread, "and the cows", "echo: and the cows")).toContain("and the goats");

  await bot.run(thread, "session model", { value: `${format.id}/${format.models[1]}` });
  await ask(thread, "two notes on hens", "Wrote 2 notes on hens");
  expect(requests.at(-1).model).toBe(format.models[1]);

  await ask(thread, "tell a long story", "Once upon a time.");
  const compacted = await ask(thread, "two notes on geese", "Wrote 2 notes on geese");
  expect(compacted).toContain("Notes were taken.");
  expect(compacted).not.toContain("north field");

  child.kill("SIGTERM");
  const { code, stdout, stderr } = await ended;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).not.toMatch(/"level":[456]0/);
});
