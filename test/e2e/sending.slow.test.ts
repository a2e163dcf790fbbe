import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually } from "../support/bot.ts";
import { PNG } from "../support/images.ts";
import { RUNTIMES, startWith } from "./either-runtime.ts";

const MB = 2 ** 20;
const BINARY = Buffer.from([0x25, 0x50, 0x44, 0x46, 0, 0xff]);

async function startThread(runtime, options) {
  const harness = await startWith(runtime, options);
  const { bot, spawned, prompts, postsAfter } = harness;
  const thread = await spawned();
  /** Writes in the thread, and gives what the agent was told and the lines that Bobbin posted before the answer. */
  async function send(content, extras) {
    const sent = bot.owner.say(thread, content, extras);
    await eventually(() => postsAfter(sent).some(({ content: text }) => /\n-# \S+ · \S+$/.test(text)));
    const notices = postsAfter(sent).filter(({ content: text }) => /^(Skipped|`)/.test(text));
    return { prompt: prompts().at(-1), notices: notices.flatMap(({ content: text }) => text.split("\n")) };
  }
  return { ...harness, thread, send };
}

describe.each(RUNTIMES)("%s", (runtime) => {
  test("images, files, long pastes, replies and forwards reach the agent; asides and system messages do not", async () => {
    const { bot, thread, send, images, prompts } = await startThread(runtime);
    const from = `[From ${bot.owner.name}]`;

    const files = [
      { name: "shot.png", data: PNG },
      { name: "notes.md", data: "# Notes" },
    ];
    const { prompt, notices } = await send("look", { files });
    expect(notices).toEqual([]);
    expect(images()).toEqual([PNG.toString("base64")]);
    const [, path] = /\[File saved at (\S+notes\.md)\]\n# Notes/.exec(prompt);
    expect(readFileSync(join(bot.workspace, path), "utf8")).toBe("# Notes");

    const paste = "A long paste. ".repeat(200);
    expect((await send(paste)).prompt).toBe(`${from}\n${paste}`);
    expect((await send("", { forward: { content: "The build is red" } })).prompt).toBe(
      `${from}\n[Forwarded]\nThe build is red`,
    );
    const forward = { content: "", files: [{ name: "log.txt", data: "line 1" }] };
    expect((await send("why?", { forward })).prompt).toMatch(/why\?\n\[Forwarded\]\n\[File saved at \S+\]\nline 1$/);

    const asked = prompts().length;
    const ada = bot.discord.addPerson("ada");
    const aside = bot.owner.say(thread, `<@${ada.id}> is this\nright?`);
    bot.discord.renameThread(thread, "Another name");
    bot.discord.pin(thread, aside.id);
    bot.discord.addPerson("other-bot", { bot: true }).say(thread, "beep");
    await bot.run(thread, "session queue");
    expect((await send(`ask <@${ada.id}>`, { replyTo: aside.id })).prompt).toBe(
      `${from}\n[In reply to ${bot.owner.name}]\n> @ada is this\n> right?\nask @ada`,
    );
    expect(prompts()).toHaveLength(asked + 1);

    const logs = ["a", "b"].map((letter) => ({ name: `${letter}.txt`, data: letter.repeat(60_000) }));
    const { prompt: crowded } = await send("[[say Seen.]]", { files: logs });
    expect(crowded).toMatch(
      /a\.txt\]\na{60000}\n\[File saved at \S+b\.txt; it is too long to show, so read it there\]$/,
    );
  });

  test("each file that cannot be taken gets one line, and the thread keeps working", async () => {
    const { bot, thread, send, prompts, images } = await startThread(runtime);
    bot.owner.say(thread, "", { files: [{ name: "big.pdf", data: BINARY, size: 32 * MB }] });
    await bot.shows(thread, /^Skipped `big\.pdf`: it is 32 MB, and the limit is 10 MB\.$/);
    expect(prompts()).toHaveLength(1);

    const files = [
      { name: "gone.txt", data: "x", broken: true },
      { name: "liar.txt", data: Buffer.alloc(10 * MB + 1), size: 1 },
      { name: "paper.pdf", data: BINARY },
      { name: "huge.png", data: Buffer.concat([PNG], 4 * MB) },
      { name: "../x", data: "escaped" },
    ];
    const { prompt, notices } = await send("[[say Seen.]]", { files });
    expect(notices).toEqual([
      "Skipped `gone.txt`: its download failed (`HTTP 404`). Send it again.",
      "Skipped `liar.txt`: it is over the limit of 10 MB.",
      "Skipped `paper.pdf`: the model takes only PNG, JPEG, GIF, WebP, and text saved with the encoding UTF-8. Its tools will find it in the workspace.",
      "Skipped `huge.png`: the model cannot take images over 3.8 MB. Its tools will find it in the workspace.",
      expect.stringMatching(/^`\.\.\/x` is a path, so it was saved as `\.openclaw\/files\/\w+-x`\.$/),
    ]);
    expect(prompt).toMatch(/Skipped `gone\.txt`.*paper\.pdf\].*-x\]\nescaped$/s);
    expect(images()).toEqual([]);
    expect(readdirSync(bot.workspace)).toEqual([".openclaw"]);
    expect(readdirSync(join(bot.workspace, ".openclaw")).sort()).toEqual([".gitignore", "files"]);
    expect(readdirSync(bot.folder)).not.toContain("x");

    const faults = ["drop", { status: 503 }];
    bot.discord.intercept(({ path }) => (path.startsWith("/attachments/") ? faults.shift() : undefined));
    const retried = await send("again", { files: [{ name: "late.txt", data: "third time" }] });
    expect(retried).toEqual({ prompt: expect.stringContaining("third time"), notices: [] });
  });

  test("an image for a model or agent that takes none is skipped with a line", async () => {
    const config = () => ({
      models: {
        providers: {
          local: { models: [{ id: "m", contextWindow: 9e4, cost: { input: 1, output: 5 }, input: ["text"] }] },
        },
      },
    });
    const { send, images } = await startThread(runtime, { config, flags: ["--no-images"] });
    const { notices } = await send("look", { files: [{ name: "shot.png", data: PNG }] });
    expect(notices).toEqual([
      expect.stringMatching(/^Skipped `shot\.png`: .*(takes no images|did not take the image)/),
    ]);
    expect(images()).toEqual([]);
    expect((await send("and now?")).notices).toEqual([]);
  });

  test("an agent's file is posted, with the bot's secrets hidden", async () => {
    const { bot, thread, send } = await startThread(runtime);
    const text = `token ${bot.discord.token}`;
    writeFileSync(join(bot.workspace, "report.txt"), text);
    await send(`[[file report.txt ${text}]] ${runtime === "acp" ? "[[image 9]]" : ""} [[say There.]]`);
    const files = bot.posts(thread).flatMap((post) => post.files.map(({ name, data }) => [name, String(data)]));
    expect(files).toEqual([
      ["report.txt", "token [secret]"],
      ...(runtime === "acp" ? [["image.png", "\0".repeat(9)]] : []),
    ]);
  });

  test("messages sent during a turn wear a reaction while they wait, and follow the queue mode", async () => {
    const { bot, thread, open, prompts, exchange } = await startThread(runtime);
    const marks = (messages) => messages.map(({ reactions = [] }) => reactions.map(({ emoji }) => emoji.name).join());
    const words = (prompt) =>
      prompt
        .replace(/\[From .*\]/g, "")
        .trim()
        .split(/\s+/);
    async function twoDuringATurn(gate) {
      await exchange(thread, `[[say Busy]] [[until ${gate}]]`, "Busy");
      const asked = prompts().length;
      const waiting = ["one", "two"].map((text) => bot.owner.say(thread, `${gate}-${text}`));
      await eventually(() => expect(marks(waiting)).toEqual(["⏳", "⏳"]));
      open(gate);
      await bot.shows(thread, new RegExp(`${gate}-two\n-# `));
      await eventually(() => expect(marks(waiting)).toEqual(["", ""]));
      return prompts().slice(asked).map(words);
    }

    expect(await bot.run(thread, "session queue")).toContain("is **collect**");
    expect(await twoDuringATurn("a")).toEqual([["a-one", "a-two"]]);
    expect(await bot.run(thread, "session queue", { value: "followup" })).toContain("now **followup**");
    await bot.restart();
    expect(await twoDuringATurn("b")).toEqual([["b-one"], ["b-two"]]);

    await bot.run(thread, "session queue", { value: "steer" });
    const closings = () => bot.texts(thread).filter((text) => /\n-# \S+ · \S+( · .* together)?$/.test(text)).length;
    const before = closings();
    await exchange(thread, "[[say Busy]] [[until c]] [[tool Look]] [[steered]]", "Busy");
    const steered = bot.owner.say(thread, "turn left");
    await eventually(async () => (await bot.run(thread, "session status")).includes("2 messages"));
    open("c");
    await bot.shows(thread, /^(Steered|Echo): .*turn left\n-# /s);
    expect(closings()).toBe(before + 1);
    await eventually(() => expect(marks([steered])).toEqual([""]));
  });
});

test("the `file` option goes with the task, or the reply says why not", async () => {
  const { spawned, spawnReply, prompts } = await startWith("native");
  await spawned("read it", { file: { name: "plan.md", data: "# Plan" } });
  expect(prompts()).toEqual([expect.stringMatching(/^\[Subagent Task\]\nread it\n\[File saved at \S+\]\n# Plan$/)]);
  const { content } = await spawnReply("read it", { file: { name: "big.pdf", data: BINARY, size: 32 * MB } });
  expect(content).toContain("Skipped `big.pdf`: it is 32 MB, and the limit is 10 MB.");
});
