import { expect, onTestFinished, test } from "vitest";
import { bobbin, Program } from "../../bench/program.ts";
import { DAY } from "../../src/base/clock.ts";
import { TURN_WAITS } from "../../src/host/standing-questions.ts";
import { deleteHere } from "../deletion/helpers.ts";
import { startAcpBot } from "../e2e/acp-bot.ts";
import { RUNTIMES, startWith } from "../e2e/either-runtime.ts";
import { labelsOf, startShop } from "../e2e/task-bot.ts";
import { call, eventually, startBot } from "../support/bot.ts";

const ask = (question) => `[[call ask_user ${JSON.stringify({ options: ["Red", "Blue"], question })}]]`;
const withAnswers = (prompts) => prompts().filter((prompt) => prompt.includes("[The answer]"));

/** After a restart, the turn that asked may be at work for a moment, as it is settled again. */
const boardShows = (bot, wanted) => eventually(async () => expect(await bot.run(bot.general, "tasks")).toMatch(wanted));

/** Lets the turn's wait run out. The progress message shrinks when the turn has ended. */
async function park(bot, thread) {
  bot.clock.advance(TURN_WAITS / 2);
  await bot.shows(thread, "**Waiting for a person**");
  bot.clock.advance(TURN_WAITS / 2);
  await bot.shows(thread, "-# Worked for");
}

test.each(RUNTIMES)("%s: a task's question waits for days and through a restart, with no check", async (runtime) => {
  const { bot, spawn, cardIn, prompts, tap } = await startShop(runtime, { project: { check: "true" } });
  const thread = await spawn(
    `[[edit cart.txt half]] ${ask("Which colour?")}`,
    runtime === "native" ? { timeout: "10m" } : {},
  );
  const question = await bot.shows(thread, /^✋ <@\d+> \*\*Which colour\?\*\*$/);
  expect(labelsOf(question)).toEqual(["Red", "Blue", "Write an answer", "Decline"]);
  await park(bot, thread);
  bot.clock.advance(3 * DAY);
  await bot.restart();
  bot.clock.advance(3 * DAY);
  await boardShows(bot, /Needs you.*Waiting for your answer/s);
  expect(bot.texts(thread).join("\n")).not.toMatch(/Ready|Check passed|success|timeout|unbound/);
  expect(bot.posts(thread).flatMap(({ pinged }) => pinged)).toEqual([bot.owner.id]);

  tap(question, "Blue");
  await cardIn(thread, /^\*\*Ready to merge\*\* <@/);
  expect(withAnswers(prompts)).toEqual([expect.stringMatching(/Which colour\?.*\[The answer\].*\nBlue/s)]);
  expect(bot.texts(thread).filter((text) => text.includes("**Which colour?**"))).toEqual([
    expect.stringMatching(/Answered by <@\d+>: Blue$/),
  ]);

  bot.owner.say(thread, ask("And the roof?"));
  await bot.shows(thread, "**And the roof?**");
  await bot.restart();
  await bot.run(thread, "stop");
  await bot.shows(thread, /And the roof.*lapsed/s);
  await bot.shows(thread, /^\*\*Stopped\*\*/);
  expect(withAnswers(prompts)).toHaveLength(1);
});

test.each(RUNTIMES)(
  "%s: after kill -9 a message with a file answers, once, and only then is the run a success",
  async (runtime) => {
    const { bot, spawn, prompts } = await startWith(runtime);
    await bot.stop();
    async function launch() {
      const program = new Program({ args: bobbin("start"), cwd: bot.folder, env: { ...bot.env, LOG_LEVEL: "info" } });
      onTestFinished(() => program.end("SIGKILL"));
      return program.ready();
    }
    const first = await launch();
    const thread = await spawn(ask("Which colour?"));
    await bot.shows(thread, "**Which colour?**");
    await first.end("SIGKILL");
    await bot.start();
    await boardShows(bot, /Needs you.*waiting for a person/s);
    expect(bot.texts(thread).join("\n")).not.toMatch(/success|unknown/);

    bot.owner.say(thread, "As in the file", { files: [{ name: "paint.txt", data: Buffer.from("Moss green") }] });
    await bot.shows(thread, "**success**");
    expect(withAnswers(prompts)).toEqual([expect.stringMatching(/Which colour\?.*As in the file.*Moss green/s)]);
    await bot.shows(thread, /Which colour.*Answered by .* in a message/s);
    expect(bot.texts(thread).filter((text) => text.startsWith("✋ <@"))).toEqual([]);
  },
);

test("a reset, Discard and a deletion each close a question, and wake nobody", async () => {
  const { bot, spawn, prompts } = await startShop("native");
  const endings = [
    (thread) => bot.run(thread, "session reset").then(() => bot.shows(thread, /Which colour.*lapsed/s)),
    async (thread) => {
      await bot.owner.click((await bot.owner.command(thread, "discard")).message, "Discard");
      await bot.shows(thread, /Which colour.*lapsed/s);
    },
    (thread) => deleteHere(bot.owner, thread),
  ];
  for (const end of endings) {
    const thread = await spawn(ask("Which colour?"));
    const question = structuredClone(await bot.shows(thread, "**Which colour?**"));
    await park(bot, thread);
    await end(thread);
    expect((await bot.owner.clickForReply(question, "Blue")).content).toContain("has lapsed");
  }
  await eventually(async () => !(await bot.run(bot.general, "tasks")).includes("Waiting for your answer"));
  expect(prompts()).toHaveLength(endings.length);
});

test("a question follows its session into a private thread, and its answer stays there", async () => {
  const { bot, spawn, prompts } = await startWith("native");
  const thread = await spawn(ask("Which colour?"));
  const inPublic = structuredClone(await bot.shows(thread, "**Which colour?**"));
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  await bot.run(hideout, "focus", { target: "last" });
  const question = await bot.shows(hideout, "**Which colour?**");
  expect(await bot.shows(thread, "has moved with its session")).toMatchObject({ id: inPublic.id, components: [] });
  expect((await bot.owner.clickForReply(inPublic, "Red")).content).toContain("has lapsed");

  await bot.owner.click(question, "Blue");
  await bot.shows(hideout, "**success**");
  expect(withAnswers(prompts)).toEqual([expect.stringMatching(/\nBlue/)]);
  expect(bot.texts(thread).join()).not.toMatch(/Answered|success/);
});

test("codex's questions show whole, hold no process, and never ask for a secret", async () => {
  const { bot, spawned, exchange, called, calls, living } = await startAcpBot();
  const thread = await spawned("[[say Ready.]]");
  const asked = /^✋ <@\d+> \*\*Which colour should it be\?\*\*/;
  await bot.owner.click(await exchange(thread, "[[codex]]", asked), "blue");
  expect((await called("elicitation")).params).toEqual({ action: "accept", content: { colour: "blue" } });
  await exchange(thread, "[[codex secret]]", "asked for a secret");
  await bot.shows(thread, "Answer: decline");

  const question = await exchange(thread, "[[codex async]]", asked);
  await bot.shows(thread, "Working on.");
  await eventually(() => living().length === 0);
  await bot.owner.click(question, "red");
  expect((await called("session/prompt", 5)).params.prompt[0].text).toMatch(/Which colour should it be.*\nred$/s);
  await bot.shows(thread, /Echo: .*red/s);

  await exchange(thread, "[[codex]]", asked);
  await exchange(thread, "Green, please", /Echo: .*Green, please/s);
  expect(calls("session/prompt")).toHaveLength(7);
});

test("a sub-agent with no thread asks in its parent's, gives its slot back, and reports after the answer", async () => {
  const bot = await startBot({
    config: { agents: { defaults: { subagents: { maxSpawnDepth: 2, maxConcurrent: 1 } } } },
    script({ prompt, messages }) {
      const last = messages.at(-1);
      if (last.role === "tool") return last.text.includes("accepted") ? call("sessions_yield") : `Chose ${last.text}`;
      if (prompt.includes("[Announce]")) return `Heard: ${/Chose \w+/.exec(prompt)}`;
      if (prompt.includes("delegate")) return call("sessions_spawn", { task: "paint", label: "Painter" });
      return prompt.includes("paint") ? call("ask_user", { question: "Which colour?" }) : "Hello.";
    },
  });
  const thread = await bot.spawn("delegate");
  const question = await bot.shows(thread, /Which colour.*Asked by Painter/s);
  await bot.spawned("greet");
  await bot.owner.submitModal(await bot.owner.click(question, "Answer"), { "Your answer": "Teal" });
  await bot.shows(thread, "Heard: Chose Teal");
});
