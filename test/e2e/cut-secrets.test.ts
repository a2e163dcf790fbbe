import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { Secrets } from "../../src/base/secrets.ts";
import { oneLine, quote } from "../../src/base/text.ts";
import { cutResult } from "../../src/runtimes/native/result-cap.ts";
import { call, startBot } from "../support/bot.ts";
import { createRepository, git, put } from "../workspace/fixture.ts";

const KEY = `sk-${createHash("sha512").update("made up").digest("hex").slice(0, 71)}`;
const PIECES = Array.from({ length: KEY.length - 7 }, (_, at) => KEY.slice(at, at + 8));
const leaksOf = (text) => PIECES.filter((piece) => text.includes(piece));

function startWithKey(script?) {
  return startBot({ script, config: { models: { providers: { local: { apiKey: KEY } } } } });
}

test("no cut, wherever it falls, leaves a piece of a secret", () => {
  const secrets = new Secrets([KEY]);
  for (let length = 1; length < 250; length++) {
    const cuts = [
      quote(`It said ${KEY} and ${KEY}`, length),
      oneLine(`a${" ".repeat(200)}${KEY}`, length),
      `…${KEY.slice(-length)} failed`,
      cutResult(KEY.repeat(6), 60 + length),
    ];
    expect(cuts.flatMap((cut) => leaksOf(secrets.hide(cut)))).toEqual([]);
  }
});

test("text that only begins like a secret stays", () => {
  const text = "Use postgres://localhost/other… or wait…";
  expect(new Secrets(["postgres://bobbin:password@db/bobbin"]).hide(text)).toBe(text);
});

test("a key in a task or a label reaches no thread name, branch or list", async () => {
  const bot = await startWithKey();
  createRepository(bot.workspace);
  const threads = [await bot.spawned(`Use ${KEY}`), await bot.spawned("hi", { label: `Try ${KEY}`, worktree: true })];
  const shown = [
    ...bot.discord.threads().map(({ name }) => name),
    ...threads.flatMap((thread) => bot.texts(thread)),
    git(bot.workspace, "branch"),
    await bot.run(bot.general, "subagents list"),
    await bot.run(bot.general, "tasks"),
  ].join("\n");
  expect(shown).toContain("Use [secret]");
  expect(leaksOf(shown)).toEqual([]);
});

test("a key in a shared file is hidden in any encoding, and the other bytes stay", async () => {
  const encodings = {
    latin: (text) => Buffer.from(text, "latin1"),
    little: (text) => Buffer.from(text, "utf16le"),
    big: (text) => Buffer.from(text, "utf16le").swap16(),
  };
  const bot = await startWithKey(({ prompt, last }) =>
    last.role === "tool" ? "Sent." : call("message", { path: prompt.split("\n").at(-1) }),
  );
  for (const [name, encode] of Object.entries(encodings)) {
    put(bot.workspace, { [name]: encode(`café\0 ${KEY}`) });
    const thread = await bot.spawned(name);
    const { files } = bot.posts(thread).find((post) => post.files.length > 0);
    expect(Buffer.from(files[0].data)).toEqual(encode("café\0 [secret]"));
  }
});
