import { expect, test } from "vitest";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { call, echo, eventually, hang, startBot } from "../support/bot.ts";

test("an agent that leaves the config takes no turn, and its runs are still announced", async () => {
  const script = ({ last }) => {
    if (last.text.endsWith("delegate"))
      return call("sessions_spawn", { task: "work", agentId: "aide", thread: true, context: "isolated" });
    if (last.text.endsWith("\nwork")) return hang();
    return last.role === "tool" ? call("sessions_yield") : `heard ${/Status: (\w+)/.exec(last.text)?.[1]}`;
  };
  const list = [{ id: "main", subagents: { allowAgents: ["aide"] } }, { id: "aide" }];
  const bot = await startBot({ script, config: { agents: { list } } });
  bot.owner.say(bot.general, `${bot.mention} delegate`);
  await bot.shows(bot.general, "Waiting for 1 sub-agent");
  const [{ id: thread }] = bot.discord.threads();

  bot.configure({});
  await bot.restart();
  await bot.shows(thread, "`aide` is no longer in `agents.list`");
  await bot.shows(bot.general, "heard error");
  await bot.restart();
  expect(await bot.run(thread, "session status")).toContain("Agent: `aide`");
});

test("bound and busy sessions stay within reach when newer ones have filled the lists", async () => {
  const bot = await startBot({ script: (request) => (request.prompt.endsWith("hang") ? hang() : echo(request)) });
  await bot.spawned("idle", { label: "mine" });
  await bot.run(bot.general, "subagents spawn", { task: "hang", thread: false });
  await bot.stop();
  const { adapters, close } = await openSqlite(bot.dataDir);
  const [{ value: stored }] = await adapters.meta.query("SELECT value FROM sessions");
  for (let n = 0; n < 200; n++) {
    const value = {
      ...JSON.parse(stored).value,
      key: `agent:main:subagent:${n}`,
      label: "newer",
      createdAt: Date.now(),
    };
    await adapters.sessions.set(sessionIdOf(value.key), JSON.stringify({ value }));
  }
  await close();

  await bot.start();
  expect(await bot.run(bot.general, "subagents info", { target: "mine" })).toContain("**mine**");
  expect(await bot.run(bot.general, "subagents kill", { target: "all" })).toBe("Stopped 1 session.");
});

test("a thread that was deleted while the bot was down is unbound", async () => {
  const bot = await startBot();
  const [deleted, archived] = [await bot.spawned("one"), await bot.spawned("two")];
  await bot.stop();
  bot.discord.deleteChannel(deleted);
  bot.discord.archiveThread(archived);
  await bot.start();
  await eventually(async () => !(await bot.run(bot.general, "subagents list")).includes(deleted));
  expect(await bot.run(bot.general, "subagents list")).toContain(archived);
});
