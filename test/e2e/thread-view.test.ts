import { describe, expect, test } from "vitest";
import { eventually } from "../support/bot.ts";
import { RUNTIMES, startWith } from "./either-runtime.ts";

const CLOSING = /\n-# [\d.ms]+ · (\$[\d.]+|unpriced)$/;

/** Views come by the clock, so this hurries it until `check` holds. */
const soon = (bot, check) =>
  eventually(() => {
    bot.clock.advance(100);
    return check() ?? false;
  });

describe.each(RUNTIMES)("%s", (runtime) => {
  test("a thread shows what it is for, the progress, the answer as it streams, and how the turn ended", async () => {
    const { bot, spawned, exchange, open, postsAfter, prompts } = await startWith(runtime);
    const thread = await spawned("[[say Ready.]]", { label: `Fix *login* @everyone ${"x".repeat(200)}` });
    expect(bot.discord.channel(thread).name).toMatch(/^Fix \*login\* @everyone x+…$/);
    expect(bot.texts(thread)[0]).toMatch(/^\*\*Task:\*\* .*say Ready.*\n-# Agent: .*\n-# Folder: /);
    expect(prompts()).toHaveLength(1);

    let sent = bot.owner.say(thread, "[[say Short.]]");
    const short = await bot.shows(thread, /^Short\.\n-# /);
    expect(short.content).toMatch(CLOSING);
    expect(postsAfter(sent)).toEqual([short]);

    sent = bot.owner.say(thread, "[[tool Look]] [[until a]] [[say One, ]] [[until b]] [[say two.]]");
    const progress = await soon(bot, () => postsAfter(sent).find(({ content }) => content.includes("✓")));
    expect(progress.content).toMatch(/^⚙️ \*\*Working\*\* · \d+s\n-# ✓ `.+`$/);
    expect(progress.components[0].components.map(({ label }) => label)).toEqual(["Stop"]);
    const withButton = structuredClone({ ...progress, files: [] });
    open("a");
    const answer = await soon(bot, () => postsAfter(sent).find(({ content }) => content.startsWith("One,")));
    expect(answer.content).not.toContain("two");
    bot.clock.advance(61_000);
    open("b");
    const ping = await bot.shows(thread, "✅ Done");
    expect(postsAfter(sent)).toEqual([progress, answer, ping]);
    expect(postsAfter(sent).map(({ pinged }) => pinged)).toEqual([[], [], [bot.owner.id]]);
    expect(answer.content).toMatch(/^One,\s*two\.\n-# 1m/);
    expect(progress).toMatchObject({
      content: expect.stringMatching(/^-# Worked for 1m\S* · 1 tool$/),
      components: [],
    });

    sent = bot.owner.say(thread, "[[tool Look]] [[hang]]");
    const running = await soon(bot, () => postsAfter(sent)[0]);
    expect(await bot.owner.clickForReply(withButton, "Stop")).toMatchObject({
      ephemeral: true,
      content: expect.stringContaining("lapsed"),
    });
    expect((await bot.discord.addPerson("stranger").clickForReply(running, "Stop")).ephemeral).toBe(true);
    expect(running.content).toContain("Working");
    await bot.owner.click(running, "Stop");
    expect((await bot.shows(thread, "⏹️ **stopped**\nStopped by")).pinged).toEqual([]);
    expect(running).toMatchObject({ content: expect.stringMatching(/^-# Stopped after/), components: [] });

    const failure = await exchange(thread, "[[fail it broke]]", /^❌ \*\*error\*\*.*it broke/s);
    expect(failure.pinged).toEqual([bot.owner.id]);
  });

  test("long code, tables, very long answers and @everyone read well and ping nobody", async () => {
    const { bot, spawned, open, postsAfter } = await startWith(runtime);
    const thread = await spawned();
    const answerTo = async (script) => {
      const sent = bot.owner.say(thread, script);
      await eventually(() => postsAfter(sent).some(({ content }) => CLOSING.test(content)));
      return postsAfter(sent);
    };

    const lines = Array.from({ length: 300 }, (_, index) => `const line${index} = ${index};`);
    const pages = await answerTo(`[[say \`\`\`ts\\n${lines.join("\\n")}\\n\`\`\`]]`);
    expect(pages.length).toBeGreaterThan(2);
    const blocks = pages.map(({ content }) => /^```ts\n([^`]*)\n```$/.exec(content.replace(CLOSING, ""))?.[1]);
    expect(blocks.join("\n").split("\n")).toEqual(lines);

    const wide = "a remark that is far too wide for a phone";
    const [table] = await answerTo(`[[say | File | Note |\\n|---|---|\\n| a.ts | ${wide} |\\n| b.ts | fine |]]`);
    expect(table.content).not.toContain("|");
    expect(table.content).toMatch(new RegExp(`a\\.ts.*${wide}.*b\\.ts.*fine`, "s"));

    let sent = bot.owner.say(thread, "[[long 5000]] [[until more]] [[long 25000]] [[until long]]");
    await soon(bot, () => postsAfter(sent).length === 3);
    open("more");
    const opening = await soon(bot, () =>
      postsAfter(sent).find(({ content }) => content.includes("will follow as a file")),
    );
    open("long");
    await bot.shows(thread, "The whole answer is in `answer.md`");
    expect(postsAfter(sent)).toEqual([opening]);
    expect(opening.files.map(({ name, data }) => [name, String(data).match(/word/g).length])).toEqual([
      ["answer.md", 6000],
    ]);

    sent = bot.owner.say(thread, `[[say @everyone first]] [[until later]] [[say , @here <@${bot.owner.id}> later]]`);
    const loud = await soon(bot, () => postsAfter(sent).find(({ content }) => content.includes("first")));
    open("later");
    await bot.shows(thread, /later\n-# /);
    expect(loud.versions.length).toBeGreaterThan(1);
    expect(loud.pinged).toEqual([]);
    const writes = bot.discord.requests.filter(
      ({ method, path }) => ["POST", "PATCH"].includes(method) && /^\/channels\/\d+\/messages/.test(path),
    );
    expect(writes.length).toBeGreaterThan(8);
    for (const { body } of writes) expect(body.allowed_mentions.parse).toEqual([]);
  });

  test("typing starts with each turn, and is not refreshed after silence, an error or a stop", async () => {
    const { bot, spawned, open } = await startWith(runtime);
    const [thread, witness] = [await spawned(), await spawned()];
    const typing = (channel = thread) => bot.discord.typingCount(channel);
    bot.owner.say(witness, "[[hang]]");

    const endings = {
      "[[until quiet]] [[say NO_REPLY]]": () => open("quiet"),
      "[[until tool]] [[tool Look]] [[fail it broke]]": () => open("tool"),
      "[[hang]]": () => bot.run(thread, "stop"),
    };
    for (const [script, end] of Object.entries(endings)) {
      const before = typing();
      bot.owner.say(thread, script);
      await soon(bot, () => typing() > before);
      await end();
      await eventually(async () => (await bot.run(thread, "session status")).includes("· idle"));
      // The witness still works, so its typing marks the moments at which this thread's would be refreshed.
      const refresh = async () => {
        const seen = typing(witness);
        bot.clock.advance(9000);
        await soon(bot, () => typing(witness) > seen);
      };
      await refresh();
      const atEnd = typing();
      await refresh();
      await refresh();
      expect(typing()).toBe(atEnd);
    }
    expect(
      bot
        .posts(thread)
        .flatMap(({ versions }) => versions)
        .join(),
    ).not.toContain("NO_");
  });
});

test("an agent's plan shows in the progress message, which never begins below a streaming answer", async () => {
  const { bot, spawned, open, postsAfter } = await startWith("acp");
  const thread = await spawned();
  let sent = bot.owner.say(thread, "[[plan Read, Fix, Test]] [[badtool Build]] [[until plan]] [[say Planned.]]");
  const progress = await soon(bot, () => postsAfter(sent).find(({ content }) => content.includes("✗")));
  expect(progress.content).toMatch(/Working.*\n☑ Read\n▸ Fix\n☐ Test\n-# ✗ `Build`$/);
  open("plan");
  await bot.shows(thread, /^Planned\.\n-# /);

  sent = bot.owner.say(thread, "[[say Early]] [[plan A, B]] [[until more]] [[say , more]] [[until end]]");
  const answer = await soon(bot, () => postsAfter(sent).find(({ content }) => content === "Early"));
  bot.clock.advance(5000);
  open("more");
  await soon(bot, () => answer.content.includes("more"));
  expect(postsAfter(sent)).toEqual([answer]);
});

test("Continue lapses once the agent has gone on", async () => {
  const { bot, spawned, exchange } = await startWith("acp");
  const thread = await spawned();
  const cutShort = await exchange(thread, "[[stop max_tokens]]", "limit of tokens");
  await exchange(thread, "[[say Moved on.]]", /^Moved on\.\n-# /);
  await eventually(async () => (await bot.run(thread, "session status")).includes("· idle"));
  expect((await bot.owner.clickForReply(cutShort, "Continue")).content).toContain(
    "lapsed: the session has answered since",
  );
});
