import { expect, test } from "vitest";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { call, startBot } from "../support/bot.ts";

/** Stores 209 newer siblings of the spawned session. */
async function bury(bot) {
  await bot.stop();
  const { adapters, close } = await openSqlite(bot.dataDir);
  const rows = await adapters.meta.query("SELECT value FROM sessions");
  const oldest = rows.map(({ value }) => JSON.parse(value).value).find(({ depth }) => depth > 0);
  await adapters.meta.query("BEGIN");
  for (let n = 1; n < 210; n++) {
    const value = { ...oldest, key: `${oldest.key}-${n}`, label: `Job ${n}`, createdAt: oldest.createdAt + n };
    await adapters.sessions.set(sessionIdOf(value.key), JSON.stringify({ value }));
  }
  await adapters.meta.query("COMMIT");
  await close();
  await bot.start();
}

test("the oldest of 210 spawns is found by its label, but not from outside its private thread", async () => {
  const bot = await startBot({ start: false });
  const stranger = bot.discord.addPerson("stranger");
  bot.configure({ channels: { discord: { allowFrom: [stranger.id] } } });
  await bot.start();
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  await bot.run(hideout, "subagents spawn", { task: "hello", label: "Notes", thread: false });
  await bot.shows(hideout, "**success**");
  await bury(bot);

  const suggested = async (person, at) =>
    JSON.stringify(await person.autocomplete(at, "subagents info", "target", "not"));
  expect(await bot.run(hideout, "subagents info", { target: "NOT" })).toContain("**Notes**");
  expect(await suggested(bot.owner, hideout)).toContain("Older: Notes");
  const { content } = await stranger.command(bot.general, "subagents info", { target: "notes" });
  expect(content).toContain("No session within your reach");
  expect(await suggested(stranger, bot.general)).toBe("[]");
});

test("a parent finds the oldest of its 210 children", async () => {
  const script = ({ last }) => {
    if (last.role === "tool") return `got ${last.text}`;
    if (last.text.endsWith("delegate")) return call("sessions_spawn", { task: "work", label: "Notes" });
    if (last.text.endsWith("tidy")) return call("subagents", { action: "kill", target: "notes" });
    return /Status: /.test(last.text) ? "heard" : "done";
  };
  const bot = await startBot({ script });
  bot.owner.say(bot.general, `${bot.mention} delegate`);
  await bot.shows(bot.general, "heard");
  await bury(bot);
  bot.owner.say(bot.general, `${bot.mention} tidy`);
  await bot.shows(bot.general, "got Stopped 0 sessions");
});
