import { createAnthropic } from "@ai-sdk/anthropic";
import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import { baseUrlOf, keyOf, type WireFactory } from "./wire.ts";

export const createWire: WireFactory = (provider, modelId) => ({
  connect: (fetch) => createAnthropic({ baseURL: baseUrlOf(provider, "v1"), apiKey: keyOf(provider), fetch })(modelId),
  adapt: (request) => ({ ...request, prompt: withCacheBreakpoints(request.prompt) }),
  bindsThinking: true,
});

/** Marks the system prompt, the end of the last request and the end of this one. A lone message is never sent again. */
function withCacheBreakpoints(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  if (prompt.length === 1) return prompt;
  const marked = [0, prompt.findLastIndex(({ role }) => role === "assistant") - 1, prompt.length - 1];
  const providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  return prompt.map((message, index) => (marked.includes(index) ? { ...message, providerOptions } : message));
}
