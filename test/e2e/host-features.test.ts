import { expect, onTestFinished, test } from "vitest";
import { HOST_FEATURES } from "../../bin/features.ts";
import { Refusal } from "../../src/base/errors.ts";
import { call, echo, eventually, gate, startBot } from "../support/bot.ts";

function addFeature(create) {
  HOST_FEATURES.push(create);
  onTestFinished(() => HOST_FEATURES.pop());
}

test("a feature hears a session's whole life, in order", async () => {
  const events = [];
  addFeature(({ bus }) => {
    bus.subscribe("lifecycle", ({ type }) => events.push(type));
    return {};
  });
  const bot = await startBot({
    script: ({ last }) => (last.role === "tool" ? "done" : call("exec", { command: "true" })),
    config: { agents: { defaults: { subagents: { archiveAfterMinutes: 0.001 } } } },
  });
  const thread = await bot.spawn("task", { mode: "run" });
  await bot.owner.click(await bot.shows(thread, "Run a command"), "Allow once");
  await eventually(() => events.includes("archived"));
  expect(events).toEqual([
    "spawned",
    "turn-started",
    "charged",
    "question-asked",
    "question-answered",
    "charged",
    "turn-ended",
    "run-ended",
    "archived",
  ]);
});

test("the host awaits a feature's steps before and after a turn, and shows their refusals", async () => {
  const [before, after] = [gate(), gate()];
  const reached = [];
  addFeature(() => ({
    async beforeTurn({ messages }) {
      reached.push("before");
      await before.opened;
      if (messages[0].text.includes("second")) throw new Refusal("Not now.");
    },
    async afterTurn() {
      await after.opened;
      throw new Refusal("The step after failed.");
    },
  }));
  const bot = await startBot({ script: echo });
  const thread = await bot.spawn("first");
  await eventually(() => reached.length === 1);
  expect(bot.model.requests).toEqual([]);

  before.open();
  await bot.shows(thread, "echo: first");
  expect(await bot.run(thread, "session status")).toContain("working");
  after.open();
  await bot.shows(thread, "**success**");
  expect(bot.texts(thread).at(-2)).toBe("The step after failed.");

  bot.owner.say(thread, "second");
  await bot.shows(thread, /\*\*error\*\*.*Not now\./s);
  expect(bot.model.requests).toHaveLength(1);
});
