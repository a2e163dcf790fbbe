import { expect, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { call, echo, eventually, gate, startBot } from "../support/bot.ts";

const isSummary = ({ prompt }) => prompt.startsWith("Summarise the conversation");

test("inline reasoning before NO_REPLY posts nothing, not even as a draft", async () => {
  const [streamed, finish] = [gate(), gate()];
  async function* pieces() {
    yield* ["<thi", "nk>a hidden", " thought</th", "ink>\n\nNO_"];
    streamed.open();
    await finish.opened;
    yield "REPLY";
  }
  const bot = await startBot();
  const thread = await bot.spawned("first");
  const before = bot.texts(thread);
  bot.model.script = () => ({ text: pieces() });
  bot.owner.say(thread, "psst");
  await streamed.opened;
  // Each of these commands is answered after the view that the clock's jump has sent.
  for (let views = 0; views < 3; views++) {
    bot.clock.advance(2 * SECOND);
    await bot.run(thread, "session status");
    expect(bot.texts(thread)).toEqual(before);
  }

  const code = "Use `<think>`:\n```xml\n<think>kept</think>\n```";
  bot.model.script = () => ({ text: [...`<think>dropped</think>${code}`] });
  finish.open();
  bot.owner.say(thread, "show the tags");
  await bot.shows(thread, /kept.*\n-# /s);
  expect(bot.texts(thread).slice(before.length)).toEqual([expect.stringContaining(code)]);
  expect(bot.texts(thread).join()).not.toContain("dropped");
});

test.each([
  ["nothing", ""],
  ["only reasoning", "<think>hmm</think>\n"],
  ["reasoning that never ends", "<think>hmm"],
])("a reply of %s gets one more try, and is then an error", async (_, text) => {
  const bot = await startBot({ script: () => (bot.model.requests.length === 1 ? { text } : "second time") });
  const thread = await bot.spawned("task");
  await bot.shows(thread, "second time");

  bot.model.script = () => ({ text });
  const failed = await bot.spawn("task");
  expect((await bot.shows(failed, "**error**")).content).toContain("gave an empty reply");
  expect(bot.model.requests).toHaveLength(4);
});

test.each(["error", "insufficient_system_resource", "abort"])(
  "a stream that ends with the reason %s is tried again",
  async (finish) => {
    const bot = await startBot({
      script: () => (bot.model.requests.length === 1 ? { text: "The answer is", finish } : "The answer is 42."),
    });
    const thread = await bot.spawned("task");
    expect(bot.texts(thread).filter((text) => text.includes("The answer"))).toEqual(["The answer is 42."]);
  },
);

test("an overflow is compacted and answered in every well-known provider's words", async () => {
  const wordings = [
    "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
    "Please reduce the length of the messages or completion.",
    "prompt token count of 140000 exceeds the limit of 128000",
    "Your request exceeded model token limit: 262144",
    "Range of input length should be [1, 129024]",
    "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
  ];
  const bot = await startBot();
  for (const message of wordings) {
    bot.model.script = echo;
    const thread = await bot.spawned("first");
    const steps = [() => ({ error: { status: 400, message } }), () => "a summary", () => "an answer"];
    bot.model.script = () => steps.shift()();
    bot.owner.say(thread, "more");
    await bot.shows(thread, "an answer");
    expect(bot.model.requests.at(-1).raw).toContain("a summary");
  }
});

test("a context past compactAtTokens is summarised between turns, and never within one", async () => {
  const usage = { input: 250_000, output: 10 };
  const bot = await startBot({
    script(request) {
      if (isSummary(request)) return "they chose teal";
      if (!request.prompt.includes("colour")) return echo(request);
      return request.last.role === "tool" ? { text: "Teal it is.", usage } : { ...call("session_status"), usage };
    },
  });
  const thread = await bot.spawned("pick a colour");
  expect(bot.model.requests.some(isSummary)).toBe(false);

  const long = "and a font ".repeat(150).trim();
  bot.owner.say(thread, long);
  await bot.shows(thread, "had grown to 250K tokens");
  await bot.shows(thread, "echo: and a font");
  const [summary, answer] = bot.model.requests.slice(-2);
  expect(summary.prompt).toContain("Teal it is.");
  expect(answer.messages.map(({ text }) => text)).toEqual([
    expect.stringContaining("they chose teal"),
    expect.stringContaining(long),
  ]);

  bot.owner.say(thread, "and a size");
  await bot.shows(thread, "echo: and a size");
  expect(bot.model.requests.filter(isSummary)).toHaveLength(1);
});

test("compactAtTokens 0 is off, and a summary that fails costs no answer", async () => {
  const script = (request) => (isSummary(request) ? "" : { text: echo(request), usage: { input: 250_000, output: 1 } });
  const bot = await startBot({ script, config: { agents: { defaults: { contextLimits: { compactAtTokens: 0 } } } } });
  const thread = await bot.spawned("first");
  bot.owner.say(thread, "second");
  await bot.shows(thread, "echo: second");
  expect(bot.model.requests.some(isSummary)).toBe(false);

  bot.configure({});
  await bot.restart();
  bot.owner.say(thread, "third");
  await bot.shows(thread, "echo: third");
  await eventually(() => bot.model.requests.some(isSummary));
  expect(bot.model.requests.at(-1).raw).toContain("first");
});
