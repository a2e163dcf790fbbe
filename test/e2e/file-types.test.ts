import { describe, expect, test } from "vitest";
import { eventually, startBot } from "../support/bot.ts";
import { PNG } from "../support/images.ts";
import { startAcpBot } from "./acp-bot.ts";
import { RUNTIMES, startWith } from "./either-runtime.ts";

const labelled = (contentType, data = PNG) => ({ name: "shot.webp", data, contentType });
const typesSentTo = ({ model }) =>
  [...model.requests.at(-1).raw.matchAll(/data:([\w/]+);base64/g)].map(([, type]) => type);

test("a model gets an image's type from its bytes, whatever Discord's label", async () => {
  const bot = await startBot();
  const thread = await bot.spawned("look", { file: labelled("image/webp") });
  expect(typesSentTo(bot)).toEqual(["image/png"]);

  const jpeg = Buffer.from("ffd8ffe000104a46494600", "hex");
  const files = [
    labelled("application/octet-stream", jpeg),
    labelled("image/png", Buffer.from("RIFF\x1a\0\0\0WEBPVP8L\r\0\0\0")),
    labelled("image/png", Buffer.from("GIF89a\x01\0\x01\0")),
    labelled("image/png", Buffer.from("%PDF-1.7\0")),
    labelled("image/gif", Buffer.from("GIFT;Größe", "latin1")),
  ];
  bot.owner.say(thread, "and these", { files });
  await bot.shows(thread, "echo: and these");
  expect(typesSentTo(bot)).toEqual(["image/png", "image/jpeg", "image/webp", "image/gif"]);
});

test("so does a coding agent", async () => {
  const { bot, spawned, calls } = await startAcpBot();
  bot.owner.say(await spawned("hello"), "look", { files: [labelled("image/webp")] });
  const { params } = await eventually(() => calls("session/prompt").length === 2 && calls("session/prompt")[1]);
  expect(params.prompt[1]).toEqual({ type: "image", mimeType: "image/png", data: PNG.toString("base64") });
});

describe.each(RUNTIMES)("%s", (runtime) => {
  test("a file in another encoding gets a line that names the encoding, in the thread and for the agent", async () => {
    const { bot, spawned, prompts } = await startWith(runtime);
    const thread = await spawned();
    const files = [
      { name: "windows.csv", data: Buffer.from("Name;Größe\r\n", "latin1") },
      { name: "unicode.txt", data: Buffer.from("\uFEFFName\tGröße\r\n", "utf16le") },
    ];
    bot.owner.say(thread, "[[say Seen.]]", { files });
    await bot.shows(thread, "Seen.");
    const lines = /Skipped `windows\.csv`: [^\n]*encoding UTF-8.*Skipped `unicode\.txt`: [^\n]*encoding UTF-8/s;
    await bot.shows(thread, lines);
    expect(prompts().at(-1)).toMatch(lines);
    expect(prompts().at(-1)).not.toContain("\uFFFD");
  });
});
