import { createOpenAICompatible, type OpenAICompatibleProviderSettings } from "@ai-sdk/openai-compatible";
import type { Provider } from "../../../config/providers.ts";
import { baseUrlOf, type Wire } from "./wire.ts";

/** OpenAI's chat completions, which most other servers speak. */
export function createWire(
  provider: Provider,
  modelId: string,
  more: Partial<OpenAICompatibleProviderSettings> = {},
): Wire {
  const settings = { name: provider.id, baseURL: baseUrlOf(provider), apiKey: provider.apiKey, includeUsage: true };
  return { connect: (fetch) => createOpenAICompatible({ ...settings, ...more, fetch })(modelId) };
}
