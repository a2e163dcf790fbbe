import { expect, test } from "vitest";
import { z } from "zod";
import { ToolRegistry } from "../../src/tools/registry.ts";
import { defineTool } from "../../src/tools/tool.ts";
import { call, startBot } from "../support/bot.ts";

const toolNamed = (name, more = {}) =>
  defineTool({
    name,
    group: "tracker",
    profiles: ["coding"],
    description: "A tool of the test's.",
    input: z.object({ id: z.number().default(1) }),
    run: async ({ id }) => ({ text: `${name} ran for ${id}` }),
    ...more,
  });

const approval = () => ({ kind: "approval", title: "Use the tracker", detail: "x", language: "", offersSession: true });

/** A bot whose model calls the tool that a message names, and repeats the result. */
async function startCalling(config) {
  const script = ({ prompt, last }) => {
    const name = /call (\w+)$/.exec(prompt)?.[1];
    if (last.role === "tool") return `result: ${last.text}`;
    return name ? call(name, name === "exec" ? { command: "echo exec ran" } : { id: 7 }) : "hi";
  };
  const bot = await startBot({ script, config });
  const thread = await bot.spawned();
  const ask = (name) => bot.owner.say(thread, `call ${name}`);
  return { bot, thread, ask, offered: () => bot.model.requests.at(-1).tools };
}

test("a tool that arrives while the bot runs is offered and called, until it is taken out", async () => {
  const { bot, thread, ask, offered } = await startCalling();
  const before = offered();
  const remove = await bot.running.tools.add(toolNamed("getIssue"));
  ask("getIssue");
  await bot.shows(thread, "result: getIssue ran for 7");
  expect(offered()).toEqual([...before, "getIssue"]);
  expect(await bot.run(thread, "tools")).toContain("`getIssue`");

  remove();
  ask("getIssue");
  await bot.shows(thread, "result: There is no tool");
  expect(offered()).toEqual(before);
});

test("policy holds for it by name, group and profile", async () => {
  const { bot, thread, ask, offered } = await startCalling({ tools: { deny: ["group:billing", "closeissue"] } });
  await bot.running.tools.add(toolNamed("refund", { group: "billing" }));
  await bot.running.tools.add(toolNamed("closeIssue"));
  await bot.running.tools.add(toolNamed("rare", { profiles: [] }));
  ask("refund");
  await bot.shows(thread, "refund is not allowed in this session: tools.deny removes it.");
  expect(offered().filter((name) => /refund|closeIssue|rare/.test(name))).toEqual([]);
});

test("a grant covers one tool, until a reset", async () => {
  const { bot, thread, ask } = await startCalling();
  for (const name of ["open", "close"]) await bot.running.tools.add(toolNamed(name, { approval }));
  ask("open");
  await bot.owner.click(await bot.shows(thread, "Use the tracker"), "Allow for this session");
  await bot.shows(thread, "result: open ran");
  ask("open");
  await bot.shows(thread, "result: open ran", 2);

  ask("close");
  await bot.owner.click(await bot.shows(thread, "Use the tracker", 2), "Deny");
  await bot.shows(thread, "denied this");
  ask("exec");
  await bot.owner.click(await bot.shows(thread, "Run a command"), "Deny");
  await bot.shows(thread, "denied this", 2);

  await bot.run(thread, "session reset");
  ask("open");
  await bot.shows(thread, "Use the tracker", 3);
});

test("the order does not depend on arrival, and a name is taken once", async () => {
  const tools = new ToolRegistry();
  for (const name of ["b", "a"]) await tools.add(toolNamed(name));
  expect((await tools.list()).slice(-2).map(({ name }) => name)).toEqual(["a", "b"]);
  for (const name of ["A", "Exec"]) await expect(tools.add(toolNamed(name))).rejects.toThrow("already a tool");
});
