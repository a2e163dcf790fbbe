import { expect, test } from "vitest";
import { z } from "zod";
import { HOUR } from "../../src/base/clock.ts";
import { defineTool } from "../../src/tools/tool.ts";
import { startAcpBot } from "../e2e/acp-bot.ts";
import { call, eventually, startBot } from "../support/bot.ts";
import { ASKING, gistOf, shellModel, trailOf } from "./trail.ts";

const gists = async (bot) => (await trailOf(bot)).map(gistOf);

test("a spawn, each answer and each command are on record once, with who and what allowed it", async () => {
  const bot = await startBot({ script: shellModel, start: false });
  const ada = bot.discord.addPerson("ada");
  bot.configure({ tools: { exec: { allow: ["true"] } }, channels: { discord: { approvers: [ada.id] } } });
  await bot.start();
  const task = ["true", "echo no", "echo rule", "echo rule", "echo yes", "echo more"].map((line) => `$ ${line}`);
  const thread = await bot.spawn(task.join("\n"), { label: "job" });
  for (const [command, label] of [
    ["no", "Deny"],
    ["rule", "Always allow"],
    ["yes", "Allow for this session"],
  ])
    await ada.click(await bot.shows(thread, new RegExp(`^✋ <@.*echo ${command}`, "s")), label);
  await bot.shows(thread, "**success**");

  const trail = await trailOf(bot);
  expect(trail.map((entry) => [gistOf(entry), entry.userId])).toEqual([
    ["spawned", bot.owner.id],
    ["ran | true | config-rule", bot.owner.id],
    ["denied | echo no", ada.id],
    ["approved | echo rule", ada.id],
    ["ran | echo rule | answer", bot.owner.id],
    ["ran | echo rule | standing-rule", bot.owner.id],
    ["approved | echo yes", ada.id],
    ["ran | echo yes | answer", bot.owner.id],
    ["ran | echo more | session-grant", bot.owner.id],
  ]);
  const { content } = await ada.command(thread, "audit");
  expect(content).toMatch(/^`job` ran `echo more`\n-# <t:\d+:R> · allowed by Allow for this session/);
  expect(content).toContain(`allowed by a rule of <@${ada.id}>`);
  expect(content).toContain(`<@${ada.id}> denied \`echo no\``);
});

test("commands and buttons that change something are on record, and looking is not", async () => {
  const bot = await startBot({ script: shellModel });
  const thread = await bot.spawn("$ true", { label: "job" });
  for (const command of ["session status", "session model", "session idle", "tasks", "usage", "audit"])
    await bot.run(thread, command);
  const hasStop = ({ components }) => JSON.stringify(components).includes('"Stop"');
  const progress = await eventually(() => {
    bot.clock.advance(1000);
    return bot.posts(thread).find(hasStop) ?? false;
  });
  await bot.owner.click(progress, "Stop");
  await bot.run(thread, "session model", { value: "local/other" });
  await bot.run(thread, "session idle", { duration: "soon" });
  await bot.discord.addPerson("stranger").command(thread, "session idle", { duration: "1h" });
  await bot.run(thread, "unfocus");

  const trail = await trailOf(bot);
  expect(trail.map(gistOf)).toEqual([
    "spawned",
    "button | Stop | done",
    "command | /session model | done",
    "command | /session idle | refused",
    "command | /unfocus | done",
  ]);
  expect(trail.map(({ userId, session }) => [userId, session.name])).toEqual(Array(5).fill([bot.owner.id, "job"]));
  expect(await bot.run(bot.general, "audit")).toContain("used `/session model value: local/other`");

  bot.clock.advance(2 * HOUR);
  expect(await bot.run(bot.general, "audit", { since: " 1H" })).toBe("Nothing is on record here for that time.");
  expect(await bot.run(bot.general, "audit", { since: "3h" })).toContain("spawned `job`");
  expect(await bot.run(bot.general, "audit", { since: "lately" })).toContain("does not say how far back");
});

test("/audit shows only what is within reach, and not what others were told in private", async () => {
  const bot = await startBot({ start: false });
  const [ada, stranger] = ["ada", "stranger"].map((name) => bot.discord.addPerson(name));
  const other = bot.discord.addChannel({ name: "other" });
  bot.configure({ channels: { discord: { allowFrom: [ada.id] } } });
  await bot.start();
  await bot.spawned("hello", { label: "elsewhere" }, { at: other });
  await bot.run(bot.owner.dm(), "session queue", { value: "steer" });
  await bot.run(bot.general, "subagents kill", { target: "elsewhere" });

  const seen = (await ada.command(bot.general, "audit")).content;
  expect(seen).toMatch(new RegExp(`^<@${bot.owner.id}> used \`/subagents kill\`\n-# <t:\\d+:R>$`));
  expect((await ada.command(other, "audit")).content).toContain("spawned `elsewhere`");
  const own = await bot.run(bot.general, "audit");
  expect(own).toMatch(/target: elsewhere.*spawned `elsewhere`/s);
  expect(own).not.toContain("steer");
  expect(await bot.run(bot.owner.dm(), "audit")).toContain("steer");
  expect((await stranger.command(bot.general, "audit")).content).toContain("You may not use this bot");
});

test("no entry holds a secret, and a command's text stays text", async () => {
  const key = "sk-test-0123456789abcdef";
  const command = `true ${key} https://ada:hunter2@example.test/x '\`@everyone'`;
  const script = ({ last }) => (last.role === "tool" ? "Done." : call("exec", { command }));
  const bot = await startBot({ script, env: { OPENAI_API_KEY: key } });
  const thread = await bot.spawn(`use ${key}`);
  await bot.owner.click(await bot.shows(thread, ASKING), "Allow once");
  await bot.shows(thread, "**success**");
  await bot.run(thread, "session model", { value: key });

  const trail = await trailOf(bot);
  expect(trail.map(({ action }) => action)).toEqual(["spawned", "approved", "ran", "command"]);
  expect(JSON.stringify(trail)).not.toMatch(/0123456789|hunter2/);
  expect(await bot.run(thread, "audit")).toContain("`` true [secret] https://[secret]@example.test/x '`@everyone' ``");
});

test("any tool that needs approval is recorded as a command is", async () => {
  const script = ({ messages }) => (messages.filter(({ role }) => role === "tool").length < 2 ? call("deploy") : "Ok.");
  const bot = await startBot({ script });
  await bot.running.tools.add(
    defineTool({
      name: "deploy",
      group: "runtime",
      profiles: ["coding"],
      description: "Deploys.",
      input: z.object({}),
      approval: () => ({ kind: "approval", title: "Deploy", detail: "to staging", language: "", offersSession: true }),
      run: async () => ({ text: "ok" }),
    }),
  );
  const thread = await bot.spawn("go");
  await bot.owner.click(await bot.shows(thread, ASKING), "Allow for this session");
  await bot.shows(thread, "**success**");
  expect((await gists(bot)).slice(2)).toEqual(["ran | to staging | answer", "ran | to staging | session-grant"]);
  expect(await bot.run(thread, "audit")).toContain("ran `deploy to staging`");
});

test("a coding agent's commands are on record whether it asks or not, and a denied one never as run", async () => {
  const { bot, spawned, exchange } = await startAcpBot({ config: { tools: { exec: { allow: ["echo"] } } } });
  const thread = await spawned("[[run echo one]]");
  const asking = await exchange(thread, "[[run printf two]]", /^✋ <@.*two/s);
  expect(await gists(bot)).toEqual(["spawned", "ran | echo one | config-rule"]);
  await bot.owner.click(asking, "Deny");
  await bot.shows(thread, /Not allowed.*\n-#/);
  await bot.run(thread, "acp mode", { value: "auto" });
  bot.owner.say(thread, "[[run sleep 60]]");
  const expected = ["denied | printf two", "command | /acp mode | done", "ran | sleep 60 | agent-mode"];
  await eventually(async () => expect((await gists(bot)).slice(2)).toEqual(expected));
  await bot.run(thread, "stop");
  expect((await gists(bot)).slice(2)).toEqual([...expected, "command | /stop | done"]);
});

test("a stop during a command is on record, and the thread says it once", async () => {
  const bot = await startBot({ script: shellModel, config: { tools: { exec: { allow: ["sleep"] } } } });
  const thread = await bot.spawn("$ sleep 100");
  await eventually(async () => (await trailOf(bot)).some(({ action }) => action === "ran"));
  await bot.run(thread, "stop");
  expect((await bot.shows(thread, "**stopped**")).content.match(/Stopped by/g)).toHaveLength(1);
  expect((await trailOf(bot)).map(gistOf)).toEqual([
    "spawned",
    "ran | sleep 100 | config-rule",
    "command | /stop | done",
  ]);
});
