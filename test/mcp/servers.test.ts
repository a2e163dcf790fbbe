import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually } from "../support/bot.ts";
import { KEY, pidsOf, referenceServer, scripted, startWithServers } from "./fixture.ts";

test("the reference servers' tools are offered, approved and answered, with images and without secrets", async () => {
  const { bot, thread, say, result, use, offered } = await startWithServers(
    ({ workspace }) => ({
      all: {
        type: "stdio",
        command: "node",
        args: [referenceServer("everything"), "stdio"],
        env: { API_KEY: KEY },
        trustReadOnly: true,
      },
      files: { command: "node", args: [referenceServer("filesystem"), workspace] },
    }),
    { config: { agents: { defaults: { sandbox: { mode: "all" } } }, tools: { deny: ["mcp__files__move*"] } } },
  );
  expect(offered()).toEqual(expect.arrayContaining(["read", "mcp__all__get-sum", "mcp__files__write_file"]));
  expect(offered()).not.toContain("mcp__files__move_file");
  expect(bot.model.requests[0].raw).not.toContain("$schema");
  expect(await use("mcp__files__move_file")).toContain("tools.deny removes it");
  expect(await bot.run(thread, "tools")).toMatch(/MCP `files`: .*`write_file`\n- Removed by `tools.deny`: `move_file`/);

  expect(await use("mcp__all__get-sum", { a: 2, b: 3 })).toContain("is 5");
  expect(await use("mcp__all__get-sum", { a: "x" })).toMatch(/invalid/i);
  await use("mcp__all__get-env");
  const environment = bot.model.requests.at(-1).last.text;
  expect(environment).toContain('"API_KEY": "[secret]"');
  expect(environment).not.toContain("DISCORD_TOKEN");
  expect(await use("mcp__all__get-tiny-image")).toContain("[Image 1]");
  expect(bot.model.requests.at(-1).raw).toContain("data:image/png;base64,iVBOR");

  // Read-only, but its server is not trusted for that.
  say("mcp__files__list_allowed_directories");
  await bot.owner.click(await bot.shows(thread, /Use list.+ of files/), "Allow for this session");
  expect(await result()).toContain(bot.workspace);
  expect(await use("mcp__files__list_allowed_directories")).toContain(bot.workspace);

  const path = join(bot.workspace, "note");
  say("mcp__files__write_file", { path, content: "one" });
  await bot.owner.click(await bot.shows(thread, '"content": "one"'), "Always allow");
  await result();
  writeFileSync(path, "");
  await use("mcp__files__write_file", { path, content: "one" });
  say("mcp__files__write_file", { path, content: "two" });
  await bot.owner.click(await bot.shows(thread, '"content": "two"'), "Deny");
  expect(await result()).toContain("denied this");
  expect(readFileSync(path, "utf8")).toBe("one");

  const [before, after] = bot.model.requests.slice(-2).map(({ body }) => body);
  expect(after.messages.slice(0, before.messages.length)).toEqual(before.messages);
  expect(after.tools).toEqual(bot.model.requests[0].body.tools);
});

test("awkward names and schemas are made to fit, a long result is capped, and new tools arrive", async () => {
  const { bot, thread, use, offered } = await startWithServers((each) => ({
    "My server": scripted(each, "--awkward"),
  }));
  const functions = bot.model.requests[0].body.tools.map((tool) => tool.function);
  const named = (description) => functions.find((each) => each.description.startsWith(`The tool ${description}`));
  for (const name of offered()) expect(name).toMatch(/^[\w-]{1,64}$/);
  expect(named("Files_Read_All").parameters).toEqual({
    type: "object",
    properties: { id: { type: "number" }, url: {} },
  });
  expect(named("files_read_all").parameters.properties.tags).toEqual({ type: "array", items: {} });
  expect(named("very").parameters.properties.pair).toEqual({ type: "array", items: { anyOf: [{}, {}] } });
  expect(await use(named("files.read/all").name)).toContain("files.read/all got {}");
  expect(await use(named("files_read_all").name, { tags: null, note: null })).toContain('got {"note":null}');
  expect(await bot.run(thread, "tools")).toContain("Left out, for a schema over 30,000 characters: `vast`");

  await use("mcp__My_server__long");
  expect(bot.model.requests.at(-1).last.text).toMatch(/^y{15000,16000}\n.*the whole result is in .*\ny{15000,16000}$/);
  await use("mcp__My_server__grow");
  await eventually(async () => (await bot.running.tools.list()).some(({ name }) => name.endsWith("grown")));
  expect(await use("mcp__My_server__grown")).toContain("grown got");
});

test("with 200 tools the request stays small, and the model finds and calls one by search", async () => {
  const { bot, thread, say, result, use, offered } = await startWithServers(
    (each) => ({ shop: { ...scripted(each, "--tools=200"), trustReadOnly: false } }),
    { config: { tools: { deny: ["mcp__shop__job_5"] } } },
  );
  expect(Buffer.byteLength(bot.model.requests[0].raw)).toBeLessThan(15_000);
  expect(await use("tool_search", { query: "Refund invoices" })).toMatch(
    /^result: \{"name":"mcp__shop__job_137".*"id"/,
  );
  expect(await use("tool_search", { query: "job_5" })).not.toContain('job_5"');
  expect(await use("tool_call", { name: "mcp__shop__job_5" })).toContain("tools.deny removes it");
  say("tool_call", { name: "mcp__shop__job_137", arguments: { id: "7" } });
  await bot.owner.click(await bot.shows(thread, /mcp__shop__job_137 \{\n {2}"id": "7"/), "Allow once");
  expect(await result()).toContain('job_137 got {"id":"7"}');
  expect(offered()).toEqual(bot.model.requests[0].tools);
  expect(await bot.run(thread, "tools")).toContain("and 179 others");
});

test("no server starts for a session that may not use it, nor from the workspace's .mcp.json", async () => {
  const { bot } = await startWithServers(
    (each) => {
      writeFileSync(join(each.workspace, ".mcp.json"), JSON.stringify({ mcpServers: { own: scripted(each) } }));
      return { docs: scripted(each) };
    },
    { config: { tools: { deny: ["group:mcp", "mcp__docs__any", "mcp__dosc__*"] } } },
  );
  expect([pidsOf(bot), existsSync(join(bot.dataDir, "processes"))]).toEqual([[], false]);
  const warnings = bot.logs.filter(({ level }) => level === 40).map(({ msg }) => msg);
  expect(warnings).toEqual([expect.stringContaining("no tool matches `mcp__dosc__*`.")]);
});
