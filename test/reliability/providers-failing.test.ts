import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { echo, eventually, hang, wordsOf } from "../support/bot.ts";
import { echoed, startWatched } from "./helpers.ts";

async function* fallSilent() {
  yield "Half an ans";
  await hang();
}

const FAULTS = {
  "rate limit": () => ({ error: { status: 429, headers: { "retry-after": "2" } } }),
  "server error": () => ({ error: { status: 503 } }),
  "closed socket": () => ({ text: "Half an ans", cut: "socket" }),
  "ended stream": () => ({ text: "Half an ans", cut: "stream" }),
  "no headers": hang,
  "silent stream": () => ({ text: fallSilent() }),
};
const NAMES = Object.keys(FAULTS);
const faultIn = ({ prompt }) => wordsOf(prompt).at(-1);

/** Plays each fault in a thread of its own. The clock jumps past the silence limit only once a request has gone silent. */
async function playAll(fails, config = {}) {
  const tries = (name) => bot.model.requests.filter((request) => faultIn(request) === name);
  const script = (request) => {
    const fault = FAULTS[faultIn(request)];
    if (!fault || !fails(request, tries(faultIn(request)).length)) return echo(request);
    request.isSilent = /silent|no headers/.test(faultIn(request));
    return fault();
  };
  const bot = await startWatched({ script, config });
  const threads = [];
  for (const name of NAMES) {
    const thread = await bot.spawn(name);
    threads.push({ name, thread });
    await eventually(() => {
      const last = tries(name).at(-1);
      if (last?.isSilent && !last.signal.aborted) {
        last.isSilent = false;
        bot.clock.advance(2 * MINUTE);
      } else bot.clock.advance(500);
      return /\*\*(success|error)\*\*/.test(bot.texts(thread).join());
    }, 25_000);
  }
  return { bot, threads: threads.map((each) => ({ ...each, models: tries(each.name).map(({ model }) => model) })) };
}

test("a passing failure is tried again, and its half answer leaves no trace", async () => {
  const { bot, threads } = await playAll((_, tries) => tries === 1);
  for (const { name, thread, models } of threads) {
    expect(models).toEqual(["m", "m"]);
    expect(echoed(bot, thread)).toEqual([name]);
    expect(bot.texts(thread).join()).not.toContain("Half");
  }
});

test("after three tries the fallback takes the turn, and the thread is told", async () => {
  const config = { agents: { defaults: { model: { primary: "local/m", fallbacks: ["local/other"] } } } };
  const { bot, threads } = await playAll(({ model }) => model === "m", config);
  for (const { name, thread, models } of threads) {
    expect(models).toEqual(["m", "m", "m", "other"]);
    expect(echoed(bot, thread)).toEqual([name]);
    expect(bot.texts(thread).join()).toMatch(/`local\/m` failed.*`local\/other`/s);
  }
});

test("with no model left the run ends in an error that names the cause and a way on, and the thread still works", async () => {
  const { bot, threads } = await playAll(() => true, { models: { retryMinutes: 0 } });
  const causes = ["HTTP 429", "HTTP 503", "failed", "failed", "sent nothing for 2m", "sent nothing for 2m"];
  for (const [index, { thread, models }] of threads.entries()) {
    expect(models).toEqual(["m", "m", "m"]);
    expect(bot.texts(thread).at(-1)).toMatch(new RegExp(`\\*\\*error\\*\\*.*${causes[index]}.*/session model`, "s"));
    expect(bot.texts(thread).join()).not.toContain("Half");
    bot.owner.say(thread, "once more");
    await bot.shows(thread, "echo: once more");
  }
});
