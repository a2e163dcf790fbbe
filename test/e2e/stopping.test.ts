import { expect, test } from "vitest";
import { call, echo, eventually, gate, hang, startBot, wordsOf } from "../support/bot.ts";

const STEPS = 12;

/** `chatter` writes a line at each of many steps, and then answers, unless it is `chatter on`. */
function script(request) {
  const order = wordsOf(request.prompt).at(-1);
  if (order === "hang") return hang();
  if (!order.startsWith("chatter")) return echo(request);
  const step = request.messages.filter(({ role }) => role === "tool").length;
  if (step < STEPS) return { text: `line ${step}`, ...call("read", { path: `missing-${step}` }) };
  return order === "chatter on" ? hang() : "the answer";
}

const waiting = (bot, text) =>
  eventually(() => bot.model.requests.some(({ messages }) => messages.some((each) => each.text.includes(text))));
const lines = (bot, channel) => bot.texts(channel).filter((text) => /^line \d/.test(text));

/** Discord fails every send to the channel until the returned function is called. */
const jam = (bot, channel) =>
  bot.discord.intercept(({ method, path }) =>
    method === "POST" && path.endsWith(`/channels/${channel}/messages`) ? { status: 502 } : undefined,
  );

async function withBacklog(order) {
  const bot = await startBot({ script });
  const thread = await bot.spawned();
  const clear = jam(bot, thread);
  bot.owner.say(thread, order);
  await waiting(bot, `missing-${STEPS - 1}`);
  return { bot, thread, clear };
}
/** Until the fold is being sent, a line from before the stop may still be on its way. */
const folding = (bot) =>
  bot.discord.waitFor(() => bot.discord.requests.some(({ body }) => body?.content?.includes("left out")));
const idle = (bot, thread) => eventually(async () => /idle/i.test(await bot.run(thread, "subagents list")));

test.each([false, true])(
  "a stopped turn's backlog is one line, and stays in the log (restart: %s)",
  async (restart) => {
    const { bot, thread, clear } = await withBacklog("chatter on");
    expect(await bot.run(thread, "stop")).toMatch(/^Stopped/);
    await (restart ? bot.stop() : folding(bot));
    clear();
    if (restart) await bot.start();
    await bot.shows(thread, "Stopped by");
    expect(lines(bot, thread)).toEqual([]);
    const folds = bot.texts(thread).filter((text) => text.includes("left out"));
    expect(folds).toEqual([expect.stringContaining(`left out ${STEPS} messages`)]);
    const [, target] = /target:(\w+)/.exec(folds[0]);
    expect(await bot.run(bot.general, "subagents log", { target })).toContain(`line ${STEPS - 1}`);
  },
);

test("/stop folds the backlog of a turn that has ended, also after /unfocus, and keeps its answer", async () => {
  const { bot, thread, clear } = await withBacklog("chatter");
  await idle(bot, thread);
  await bot.run(thread, "unfocus");
  expect(await bot.run(thread, "stop")).toMatch(/^Stopped/);
  await folding(bot);
  clear();
  await bot.shows(thread, "the answer");
  expect(lines(bot, thread)).toEqual([]);
});

test("a stop keeps an earlier answer, and another session's posts", async () => {
  const { bot, clear, thread: other } = await withBacklog("chatter");
  const thread = await bot.spawned();
  const clearOwn = jam(bot, thread);
  bot.owner.say(thread, "first");
  await waiting(bot, "first");
  bot.owner.say(thread, "chatter on");
  await eventually(() =>
    bot.model.requests.some(({ prompt, raw }) => prompt.includes("chatter on") && raw.includes(`missing-${STEPS - 1}`)),
  );
  await bot.run(thread, "stop");
  clear();
  clearOwn();
  await bot.shows(thread, "Stopped by");
  await bot.shows(thread, "echo: first");
  await bot.shows(other, "the answer");
  expect([lines(bot, thread).length, lines(bot, other).length]).toEqual([0, STEPS]);
});

test.each(["a task", "a message"])("after /unfocus, /stop reaches the turn of %s", async (kind) => {
  const bot = await startBot({ script });
  const thread = kind === "a task" ? await bot.spawn("hang") : await bot.spawned();
  if (kind === "a message") bot.owner.say(thread, "hang");
  await waiting(bot, "hang");
  await bot.run(thread, "unfocus");
  expect(await bot.run(thread, "stop")).toMatch(/^Stopped/);
  await bot.shows(thread, "Stopped by");
  await eventually(() => bot.model.requests.at(-1).signal.aborted);
  expect(await bot.run(thread, "stop")).toMatch(/^Nothing is running/);
});

test("an approval that is stopped before it shows pings nobody", async () => {
  const asked = gate();
  const bot = await startBot({
    script: (request) =>
      request.prompt.includes("run it") ? asked.opened.then(() => call("exec", { command: "pwd" })) : "hi",
  });
  const thread = await bot.spawned();
  const clear = jam(bot, thread);
  for (const text of ["first", "run it"]) {
    bot.owner.say(thread, text);
    await waiting(bot, text);
  }
  asked.open();
  await eventually(async () => /waiting for a person|approval/i.test(await bot.run(thread, "subagents list")));
  await bot.run(thread, "stop");
  clear();
  await bot.shows(thread, "Stopped by");
  expect(bot.texts(thread).join()).not.toContain("pwd");
});

test("the Stop button works for as long as its turn's backlog waits", async () => {
  const shown = gate();
  const bot = await startBot({
    script: async (request) => {
      if (request.last.role === "tool") await shown.opened;
      return script(request);
    },
  });
  const thread = await bot.spawned();
  bot.owner.say(thread, "chatter");
  const progress = await bot.shows(thread, "**Working**");
  const clear = jam(bot, thread);
  shown.open();
  await waiting(bot, `missing-${STEPS - 1}`);
  await idle(bot, thread);
  await bot.owner.click(progress, "Stop");
  await folding(bot);
  clear();
  await bot.shows(thread, "the answer");
  expect(lines(bot, thread)).toEqual(["line 0"]);
});
