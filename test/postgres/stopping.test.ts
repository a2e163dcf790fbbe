import { expect, test } from "vitest";
import { call, eventually, hang } from "../support/bot.ts";
import { startCluster } from "./cluster.ts";

function script({ prompt, messages }) {
  if (!prompt.includes("chatter")) return "hello";
  const step = messages.filter(({ role }) => role === "tool").length;
  return step < 12 ? { text: `line ${step}`, ...call("read", { path: `missing-${step}` }) } : hang();
}

test("an unfocused turn's backlog stays folded when the Discord process is killed", async () => {
  const cluster = await startCluster({ script, workers: ["a"] });
  const { bot } = cluster;
  const thread = await bot.spawned();
  const clear = bot.discord.intercept(({ method, path }) =>
    method === "POST" && path.endsWith(`/channels/${thread}/messages`) ? { status: 502 } : undefined,
  );
  bot.owner.say(thread, "chatter");
  await eventually(() => bot.model.requests.some(({ raw }) => raw.includes("missing-11")));
  await bot.run(thread, "unfocus");
  expect(await bot.run(thread, "stop")).toMatch(/^Stopped/);
  await cluster.kill("discord");
  clear();
  await cluster.start("discord");
  await bot.shows(thread, "Stopped by");
  expect(bot.texts(thread).filter((text) => /^line|left out/.test(text))).toEqual([
    expect.stringContaining("left out 12 messages"),
  ]);
});
