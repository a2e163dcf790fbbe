import { createAnthropic } from "@ai-sdk/anthropic";
import { getModelCapabilities } from "@ai-sdk/anthropic/internal";
import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import { baseUrlOf, keyOf, type WireFactory } from "./wire.ts";

export const createWire: WireFactory = (provider, modelId) => ({
  connect: (fetch) => createAnthropic({ baseURL: baseUrlOf(provider, "v1"), apiKey: keyOf(provider), fetch })(modelId),
  adapt({ prompt, tools, thinking }) {
    const cannotThink =
      thinking && !getModelCapabilities(modelId).supportsAdaptiveThinking && beganWithoutThinking(prompt);
    return { prompt: withCacheBreakpoints(prompt), tools, thinking: cannotThink ? "off" : thinking };
  },
  bindsThinking: true,
});

/**
 * A model that thinks on a budget refuses to go on with a turn that does not start with its own thought, as after a
 * fallback or a compaction. It can finish that turn with thinking off.
 */
function beganWithoutThinking(prompt: LanguageModelV4Prompt): boolean {
  const first = prompt[prompt.findLastIndex(({ role }) => role === "user") + 1];
  return first?.role === "assistant" && first.content[0]?.type !== "reasoning";
}

/** Marks the system prompt, the end of the last request and the end of this one. A lone message is never sent again. */
function withCacheBreakpoints(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  if (prompt.length === 1) return prompt;
  const marked = [0, prompt.findLastIndex(({ role }) => role === "assistant") - 1, prompt.length - 1];
  const providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  return prompt.map((message, index) => (marked.includes(index) ? { ...message, providerOptions } : message));
}
