import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startBot } from "../support/bot.ts";
import { writeRecords } from "./installation.ts";

// Each file holds the records that a bot of that format stored, with its ids and folder as placeholders. Never change
// one: a change to what is stored needs a migration, and a file for the new format. Format 2 has the records of 1.
const FORMATS = [1];

test.each(FORMATS)("a store of format %i opens whole", async (format) => {
  const bot = await startBot({ start: false });
  const thread = bot.discord.addThread({ parentId: bot.general, name: "Notes" });
  const ids = {
    GUILD: bot.discord.guildId,
    CHANNEL: bot.general,
    THREAD: thread,
    OWNER: bot.owner.id,
    WORKSPACE: bot.workspace,
  };
  const stored = readFileSync(new URL(`format-${format}.json`, import.meta.url), "utf8");
  await writeRecords(bot.dataDir, JSON.parse(stored.replace(/<([A-Z]+)>/g, (_, name) => ids[name])));

  await bot.start();
  await bot.shows(thread, "echo: unfinished");
  const request = bot.model.requests.find(({ prompt }) => prompt.endsWith("unfinished"));
  expect(request.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "user"]);
  expect(request.raw).toContain("plum");
  expect(await bot.run(thread, "session idle")).toContain("**off** (set for the thread)");
  expect(await bot.run(bot.general, "subagents list")).toContain("**Notes**");
  expect(await bot.run(bot.general, "search", { query: "unfinished" })).toContain(`<#${thread}>`);
  expect(await bot.run(bot.general, "tasks")).toContain("succeeded");
  expect(await bot.run(bot.general, "schedule list")).toMatch(/tidy up.*Europe\/Berlin/s);
});
