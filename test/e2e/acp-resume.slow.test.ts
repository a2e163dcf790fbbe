import { expect, test } from "vitest";
import { eventually } from "../support/bot.ts";
import { startAcpBot } from "./acp-bot.ts";

async function withClosedSession() {
  const acp = await startAcpBot();
  const { bot, configure, calls } = acp;
  const [ada, ben] = ["ada", "ben"].map((name) => bot.discord.addPerson(name));
  configure({ config: { channels: { discord: { allowFrom: [ada.id, ben.id] } } } });
  await bot.restart();
  const first = await bot.spawned("[[say pear]]", { label: "first" }, { command: "acp spawn", by: ada });
  await bot.run(first, "acp close");
  return { ...acp, ada, ben, first, resume: calls("session/prompt")[0].params.sessionId };
}

test("of two people who resume one session at once, one is refused", async () => {
  const { bot, ada, resume } = await withClosedSession();
  const replies = await Promise.all([bot.owner, ada].map((by) => by.command(bot.general, "acp spawn", { resume })));
  expect(replies.map(({ content }) => content.split(" ")[0]).sort()).toEqual(["Started", "That"]);
  expect(bot.discord.threads()).toHaveLength(2);
});

test("a member cannot take somebody else's conversation into a session of their own", async () => {
  const { bot, ada, ben, resume } = await withClosedSession();
  expect((await ben.command(bot.general, "acp spawn", { resume })).content).toContain(`Only <@${ada.id}>`);
  expect(bot.discord.threads()).toHaveLength(1);
});

test("a conversation that went on in private is resumed only in private", async () => {
  const { bot, ada, resume } = await withClosedSession();
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  await ada.command(hideout, "focus", { target: "first" });
  await ada.command(hideout, "acp close");
  expect((await ada.command(bot.general, "acp spawn", { resume })).content).toContain("That session is private");
  expect((await ada.command(hideout, "acp spawn", { resume })).content).toMatch(/^Started/);
});

test("Continue in a moved session's old thread goes on in the private one", async () => {
  const { bot, spawned, exchange } = await startAcpBot();
  const thread = await spawned("hello", { label: "lead" });
  const cutShort = await exchange(thread, "[[stop max_tokens]]", "limit of tokens");
  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  await bot.run(hideout, "focus", { target: "lead" });
  await bot.owner.click(cutShort, "Continue");
  const hasGoneOn = (at) => bot.texts(at).some((text) => text.includes("Continue where you left off"));
  expect(await bot.discord.waitFor(() => [thread, hideout].find(hasGoneOn))).toBe(hideout);
});

test("a session at work with no thread is not resumed, and an idle one gives up its process", async () => {
  const { bot, resume, called, living, spawned } = await withClosedSession();
  const options = { resume, thread: false, task: "[[hang]]", label: "second" };
  expect(await bot.run(bot.general, "acp spawn", options)).toMatch(/^Started/);
  expect(await bot.run(bot.general, "acp spawn", options)).toContain("in use");
  await called("session/prompt", 2);
  await bot.run(bot.general, "subagents kill", { target: "second" });
  await spawned("[[recall]]", { resume });
  await eventually(() => living().length === 1);
});

test("a session that is open out of reach is refused without being named", async () => {
  const { bot, ada, resume } = await withClosedSession();
  const thread = await bot.spawn(undefined, { resume }, { command: "acp spawn", by: ada });
  const reply = await bot.run(bot.discord.addChannel({ name: "other" }), "acp spawn", { resume });
  expect(reply).toContain("in use elsewhere");
  expect(reply).not.toContain(thread);
});

test("the earlier session waits until the one that resumed it is closed", async () => {
  const { bot, first, resume, spawned, exchange } = await withClosedSession();
  const second = await spawned("[[say plum]]", { resume });
  await bot.run(first, "focus", { target: "first" });
  await exchange(first, "[[recall]]", `open in <#${second}>`);
  await bot.run(second, "acp close");
  await exchange(first, "[[recall]]", "Recalled: pear, plum");
});
