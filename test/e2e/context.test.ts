import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { call, startBot } from "../support/bot.ts";
import { calls, startDelegating } from "./delegation-bot.ts";

const OVERFLOW = { error: { status: 400, message: "This model's maximum context length is exceeded." } };
const limits = (contextLimits) => ({ agents: { defaults: { contextLimits } } });
const put = (bot, name, text) => writeFileSync(join(bot.workspace, name), text);
const sizeOf = ({ messages }) => messages.reduce((sum, { text }) => sum + text.length, 0);
const isSummaryRequest = ({ prompt }) => prompt.startsWith("Summarise");

test("workspace files enter by depth, and an edit waits for a reset", async () => {
  const bot = await startDelegating();
  const shared = ["AGENTS", "TOOLS", "SOUL", "IDENTITY", "USER"];
  const all = [...shared, "MEMORY", "HEARTBEAT", "BOOTSTRAP"];
  for (const name of all) put(bot, `${name}.md`, `words of ${name}`);
  const filesIn = ({ system }) => all.filter((name) => system.includes(`words of ${name}`));
  const child = bot.job("Hello.");
  expect(filesIn(await bot.give(bot.general, "Hello.").request())).toEqual(all);
  const thread = await bot.spawned(child.name);
  expect(filesIn(child.requests[0])).toEqual(shared);

  put(bot, "AGENTS.md", "new rules");
  expect((await bot.give(thread).request()).system).toBe(child.requests[0].system);
  await bot.run(thread, "session reset");
  expect((await bot.give(thread).request()).system).toContain("new rules");
});

test("a result is cut to the cap of its window or its setting, and the whole is in a file", async () => {
  const windows = { small: 10_000, medium: 99_999, large: 100_000, huge: 200_000 };
  const models = Object.entries(windows).map(([id, contextWindow]) => ({ id, contextWindow }));
  const list = [
    { id: "main", subagents: { allowAgents: ["*"] } },
    { id: "generous", contextLimits: { toolResultMaxChars: 50_000 } },
    { id: "tiny", contextLimits: { toolResultMaxChars: 8 } },
  ];
  const bot = await startDelegating({
    models: { providers: { local: { models } } },
    agents: { defaults: { model: "local/large" }, list },
  });
  const whole = `HEAD${"x".repeat(100_000)}TAIL`;
  put(bot, "big", whole);
  const resultFor = async (agent, model) => {
    const job = bot.job(call("read", { path: "big" }), "Read.");
    await bot.run(bot.general, "subagents spawn", { task: job.name, thread: false, agent, model: `local/${model}` });
    return (await job.results())[0];
  };
  for (const [agent, model, cap] of [
    ["main", "small", 12_000],
    ["main", "medium", 16_000],
    ["main", "large", 32_000],
    ["main", "huge", 64_000],
    ["generous", "large", 50_000],
    ["generous", "small", 12_000],
  ]) {
    const result = await resultFor(agent, model);
    const [, start, dropped, file, end] = /^(HEADx+)\n\[… (\d+) characters truncated.* (\S+) …\]\n(x+TAIL)$/.exec(
      result,
    );
    expect([cap - 1, cap]).toContain(result.length);
    expect(start.length + Number(dropped) + end.length).toBe(whole.length);
    expect(file).toMatch(/^\.openclaw\//);
    expect(readFileSync(join(bot.workspace, file), "utf8")).toBe(whole);
  }
  expect(await resultFor("tiny", "large")).toBe("HEADTAIL");
  expect(readFileSync(join(bot.workspace, ".openclaw/.gitignore"), "utf8")).toBe("*\n");
});

test("each request starts with the previous one byte for byte, also a day and a restart later", async () => {
  const bot = await startDelegating(limits({ toolResultMaxChars: 1000 }));
  put(bot, "big", "🧵".repeat(5000));
  for (let round = 0; round < 3; round++) {
    await bot.use(bot.general, ...Array(3).fill(["read", { path: "big" }]), ["session_status"], ["read", "{"]);
    if (round !== 1) continue;
    bot.clock.advance(DAY);
    await bot.restart();
  }
  const bodies = bot.model.requests.map(({ body }) => body);
  expect(bodies).toHaveLength(6);
  for (const [index, { messages, tools }] of bodies.slice(0, -1).entries()) {
    const next = bodies[index + 1];
    expect(JSON.stringify([next.tools, next.messages.slice(0, messages.length)])).toBe(
      JSON.stringify([tools, messages]),
    );
  }
});

test("Anthropic gets breakpoints on the system prompt, the last request's end and this one's", async () => {
  const bodies = [];
  const server = createServer(async (request, response) => {
    const text = `reply ${bodies.push(await json(request))}`;
    const events = [
      { type: "message_start", message: { id: "m", usage: { input_tokens: 10, cache_read_input_tokens: 990 } } },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 5 } },
      { type: "message_stop" },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const local = { api: "anthropic-messages", baseUrl: `http://127.0.0.1:${server.address().port}` };
  const bot = await startBot({ config: { models: { providers: { local } } } });
  const thread = await bot.spawned("one");
  for (const turn of [2, 3]) {
    bot.owner.say(thread, "more");
    await bot.shows(thread, `reply ${turn}`);
  }
  const isMarked = (blocks) => blocks.at(-1).cache_control?.type === "ephemeral";
  const marks = bodies.map(({ system, messages }) => [system, ...messages.map(({ content }) => content)].map(isMarked));
  expect(marks).toEqual([
    [true, true],
    [true, true, false, true],
    [true, false, false, true, false, true],
  ]);
  await bot.shows(thread, "(990 cached)");
});

test("an overflow first drops the oldest results, down to four caps", async () => {
  const bot = await startDelegating(limits({ toolResultMaxChars: 1000 }));
  put(bot, "big", "x".repeat(5000));
  const job = bot.give(bot.general, calls(...Array(12).fill(["read", { path: "big" }])), OVERFLOW, "It fits.");
  await bot.shows(bot.general, "It fits.");
  const kept = (results) => results.map((result) => result.startsWith("xxx"));
  expect(kept(await job.results(1))).toEqual(Array(12).fill(true));
  expect(kept(await job.results(2))).toEqual([...Array(8).fill(false), ...Array(4).fill(true)]);
  expect(bot.model.requests).toHaveLength(3);
});

test("then it summarises, halving the history until the provider takes it, and the stored one stays whole", async () => {
  const config = limits({ postCompactionMaxChars: 10, toolResultMaxChars: 20 });
  const bot = await startBot({ config, script: () => "Noted." });
  const thread = await bot.spawned("the very first words");
  for (let turn = 1; turn <= 8; turn++) {
    bot.owner.say(thread, `${turn} `.repeat(2000));
    await bot.shows(thread, "Noted.", turn + 1);
  }
  put(bot, "AGENTS.md", "Rule one. Rule two.");
  const digest = "A digest that is longer than the cap of a tool result.";
  bot.model.requests.length = 0;
  bot.model.script = (request) => (isSummaryRequest(request) ? digest : sizeOf(request) > 3000 ? OVERFLOW : "It fits.");
  bot.owner.say(thread, "the latest words");
  await bot.shows(thread, "It fits.");

  const tries = bot.model.requests.filter((request) => !isSummaryRequest(request));
  expect(tries.length).toBeGreaterThan(2);
  for (const [index, retry] of tries.slice(1).entries())
    expect(sizeOf(retry)).toBeLessThanOrEqual(sizeOf(tries[index]) / 2);
  const { messages, system, prompt } = tries.at(-1);
  expect(messages[0].text).toBe(`[Summary of the conversation so far]\n${digest}\n\n[From AGENTS.md]\nRule one. `);
  expect(prompt).toContain("the latest words");
  expect(system).toContain("Rule two.");
  expect(bot.texts(thread).filter((text) => text.includes("summarised"))).toHaveLength(1);
  expect(bot.texts(thread).join()).not.toContain("digest");
  expect(await bot.run(thread, "subagents log", { limit: 100 })).toContain("the very first words");

  await bot.restart();
  bot.owner.say(thread, "go on");
  await bot.shows(thread, "It fits.", 2);
  expect(bot.model.requests.at(-1).messages.slice(0, messages.length)).toEqual(messages);
});

test("a model that takes nothing fails the turn with the fix, and the message is never mangled", async () => {
  const bot = await startBot({ script: (request) => (isSummaryRequest(request) ? "A digest." : OVERFLOW) });
  await bot.shows(await bot.spawn("please count all of the sheep"), /\*\*error\*\*.*\/session reset/s);
  expect(bot.model.requests.at(-1).prompt).toContain("please count all of the sheep");
});
