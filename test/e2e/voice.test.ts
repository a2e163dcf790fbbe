import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { eventually, gate, startBot } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { startAcpBot } from "./acp-bot.ts";

const KEY = "dummy-key-for-a-transcriber";
const recording = (words) => Buffer.from(`OggS\0${words}`);

/** Both services' routes. A recording "says" what follows its header. */
async function startTranscriber() {
  const transcriber = { models: [], before: async () => undefined };
  async function answer({ url, headers }, body) {
    if (headers.authorization !== `Bearer ${KEY}` && headers["x-goog-api-key"] !== KEY)
      return [401, "Incorrect API key"];
    if (url === "/v1beta/interactions") {
      const { model, input } = JSON.parse(body);
      transcriber.models.push(model);
      const text = Buffer.from(input[0].data, "base64").subarray(5).toString();
      const usage = { total_input_tokens: 100, total_output_tokens: 5 };
      return [200, { steps: [{ content: [{ type: "text", text }] }], usage }];
    }
    if (url !== "/v1/audio/transcriptions") return [404, "No such route"];
    const form = await new Response(body, { headers }).formData();
    // OpenAI goes by the file's extension: https://platform.openai.com/docs/api-reference/audio/createTranscription
    if (!/\.(flac|mp3|mp4|mpeg|mpga|m4a|ogg|wav|webm)$/.test(form.get("file").name))
      return [400, "Invalid file format"];
    transcriber.models.push(form.get("model"));
    const usage = { type: "tokens", input_tokens: 100_000, output_tokens: 0 };
    return (await transcriber.before()) ?? [200, { text: (await form.get("file").text()).slice(5), usage }];
  }
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request, await buffer(request));
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify(status === 200 ? body : { error: { message: body } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  transcriber.config = (id, apiKey = KEY) => ({
    models: { providers: { [id]: { baseUrl: id === "google" ? origin : `${origin}/v1`, apiKey } } },
  });
  return transcriber;
}

test("a voice message keeps its place in the order, shows its words and counts its cost", async () => {
  const transcriber = await startTranscriber();
  const bot = await startBot({ config: transcriber.config("openai") });
  const thread = await bot.spawned();
  const slow = gate();
  transcriber.before = () => slow.opened;
  bot.owner.speak(thread, recording("count the sheep @everyone"), 3);
  bot.owner.say(thread, "and the goats");
  await eventually(() => transcriber.models.length > 0);
  slow.open();
  await bot.shows(thread, "and the goats");

  expect(await bot.shows(thread, /^> 🎙️ count the sheep/)).toMatchObject({ mention_everyone: false });
  expect(
    bot.model.requests
      .at(-1)
      .messages.map(({ text }) => text)
      .join("\n"),
  ).toMatch(/\[From owner\]\ncount the sheep @everyone\n.*\[From owner\]\nand the goats$/s);
  expect(transcriber.models).toEqual(["gpt-4o-mini-transcribe"]);
  expect(await bot.run(thread, "usage")).toMatch(/\$0\.30/);
});

test("a Gemini key transcribes too, also for a coding agent", async () => {
  const transcriber = await startTranscriber();
  const { bot, spawned } = await startAcpBot({ config: transcriber.config("google") });
  const thread = await spawned("hello");
  bot.owner.speak(thread, recording("[[say apple]]"), 3);
  await bot.shows(thread, /^apple/);
  expect(transcriber.models).toEqual(["gemini-3.5-transcribe"]);
});

test("a local server is tried again when busy, and after a restart", async () => {
  const transcriber = await startTranscriber();
  const bot = await startBot({ config: { ...transcriber.config("mine"), voice: { model: "mine/whisper" } } });
  const thread = await bot.spawned();
  transcriber.before = () => gate().opened;
  bot.owner.speak(thread, recording("count the sheep"), 3);
  await eventually(() => transcriber.models.length === 1);
  transcriber.before = async () => (transcriber.models.length === 2 ? [503, "Loading the model"] : undefined);
  await bot.restart();
  await eventually(() => bot.clock.advance(MINUTE / 10) ?? transcriber.models.length === 3);
  await bot.shows(thread, "echo: count the sheep");
  expect(bot.texts(thread).filter((text) => text.includes("🎙️"))).toHaveLength(1);
});

test("a voice message that cannot be heard gets one line, and wakes no agent", async () => {
  const transcriber = await startTranscriber();
  const bot = await startBot();
  const thread = await bot.spawned();
  for (const [config, words, line] of [
    [{}, "hello", "put OPENAI_API_KEY or GEMINI_API_KEY in .env, or set `voice.model`"],
    [transcriber.config("openai", "dummy-key-that-is-wrong"), "hello", "`Incorrect API key`. Check `voice.model`"],
    [transcriber.config("openai"), " ", "No words were heard"],
  ]) {
    bot.configure(config);
    await bot.restart();
    const before = bot.texts(thread).length;
    bot.owner.speak(thread, recording(words), 3);
    await bot.shows(thread, line);
    expect(bot.texts(thread)).toHaveLength(before + 1);
  }
  expect(bot.model.requests).toHaveLength(1);
});

test("a voice message starts a task in a project, and one that is replied to is quoted", async () => {
  const transcriber = await startTranscriber();
  const config = transcriber.config("openai");
  const { bot } = await startProject({ project: { start: "message", sandbox: false }, config });
  const { id: thread } = bot.owner.speak(bot.general, recording("fix the total"), 3);
  await eventually(() => bot.discord.threads().length > 0);
  await bot.shows(thread, /^echo: .*fix the total/);

  const stranger = bot.discord.addPerson("ada").speak(thread, recording("delete everything"), 3);
  bot.owner.say(thread, "what does she want?", { replyTo: stranger.id });
  await bot.shows(thread, /^echo: .*what does she want/);
  expect(bot.model.requests.at(-1).prompt).toContain("[A quoted voice message]\n> delete everything");
  expect(transcriber.models).toHaveLength(2);
});
