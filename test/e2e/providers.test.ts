import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { expect, onTestFinished, test, vi } from "vitest";
import { THINKING_LEVELS } from "../../src/domain/thinking.ts";
import { startBot } from "../support/bot.ts";

const usage = {
  prompt_tokens: 1000,
  completion_tokens: 100,
  input_tokens: 1000,
  output_tokens: 100,
  promptTokenCount: 1000,
  candidatesTokenCount: 100,
};

/** `efforts` is what each thinking level becomes: the nearest that the default model has. */
const PROVIDERS = [
  {
    id: "anthropic",
    variable: "ANTHROPIC_API_KEY",
    path: /^\/v1\/messages$/,
    header: "x-api-key",
    effortOf: (body) => body.output_config?.effort ?? body.thinking?.type,
    efforts: ["between_tools", "low", "low", "medium", "high", "xhigh"],
  },
  {
    id: "openai",
    variable: "OPENAI_API_KEY",
    path: /^\/v1\/responses$/,
    header: "authorization",
    effortOf: (body) => body.reasoning?.effort,
    efforts: ["none", "low", "low", "medium", "high", "xhigh"],
  },
  {
    id: "google",
    variable: "GEMINI_API_KEY",
    path: /^\/v1beta\/models\/gemini.*:streamGenerateContent$/,
    header: "x-goog-api-key",
    effortOf: (body) => body.generationConfig.thinkingConfig?.thinkingLevel,
    efforts: ["minimal", "minimal", "low", "medium", "high", "high"],
  },
  {
    id: "openrouter",
    variable: "OPENROUTER_API_KEY",
    path: /^\/v1\/chat\/completions$/,
    header: "authorization",
    effortOf: (body) => body.reasoning_effort,
    efforts: ["none", "minimal", "low", "medium", "high", "xhigh"],
  },
];

// Each built-in provider speaks another of the four wire formats. Only its address is changed, to aimock's.
test.each(PROVIDERS)("$id runs a turn with a tool call, at every thinking level", async (provider) => {
  const { id, variable, path, header, effortOf, efforts } = provider;
  const mock = await LLMock.create({ port: 0, host: "127.0.0.1" });
  onTestFinished(() => mock.stop());
  const write = { name: "write", arguments: JSON.stringify({ path: "note.txt", content: "héllo" }) };
  mock.on({ userMessage: "take a note" }, ({ messages }) =>
    messages.at(-1).role === "tool"
      ? { content: `The tool said: ${messages.at(-1).content}`, usage }
      : { toolCalls: [write], reasoning: "private thoughts", usage },
  );
  mock.on({ userMessage: "ponder" }, { content: "Pondered.", usage });

  const key = `${id}-key-for-the-test`;
  const bot = await startBot({
    env: { [variable]: key },
    config: {
      models: { providers: { [id]: { baseUrl: id === "google" ? mock.url : `${mock.url}/v1` } } },
      agents: { defaults: { model: undefined } },
    },
  });
  // aimock's journal holds its own translation of a request, so the wire is read here.
  const fetching = vi.spyOn(globalThis, "fetch");
  onTestFinished(() => fetching.mockRestore());
  const sent = () =>
    fetching.mock.calls.map(([url, { headers, body }]) => ({ url: new URL(url), headers: new Headers(headers), body }));

  const thread = await bot.spawned("take a note");
  const shown = bot.texts(thread).join("\n");
  expect(readFileSync(join(bot.workspace, "note.txt"), "utf8")).toBe("héllo");
  expect(await bot.run(thread, "session status")).toContain(`Model: \`${id}/`);
  expect(shown).toMatch(/The tool said: .*note\.txt/);
  expect(shown).toMatch(/2K tokens in, 200 out · \$0\.\d+/);
  expect(shown).not.toContain("private thoughts");
  expect(sent()).toHaveLength(2);
  for (const { url, headers } of sent()) {
    expect(url.pathname).toMatch(path);
    expect(headers.get(header)).toContain(key);
  }

  fetching.mockClear();
  for (const thinking of THINKING_LEVELS) await bot.spawned("ponder", { thinking });
  expect(sent().map(({ body }) => effortOf(JSON.parse(body)))).toEqual(efforts);
});
