import type { LanguageModelV4, SharedV4ProviderOptions } from "@ai-sdk/provider";
import { type Provider, providerOf, splitModelName } from "../../config/providers.ts";
import type { Settings } from "../../config/settings.ts";
import { factsOf, type ModelFacts } from "./model-facts.ts";

export interface Model extends ModelFacts {
  /** `provider/id`. */
  name: string;
  provider: Provider;
  language: LanguageModelV4;
  options?: SharedV4ProviderOptions;
}

export async function openModel(settings: Settings, name: string): Promise<Model> {
  const provider = providerOf(settings, name);
  const [facts, language] = await Promise.all([
    factsOf(provider, name),
    connect(provider, splitModelName(name).modelId),
  ]);
  // The transcript is the only state: with `store`, OpenAI would expect to be sent ids in place of earlier replies.
  const options = provider.api === "openai-responses" ? { openai: { store: false } } : undefined;
  return { ...facts, name, provider, language, options };
}

async function connect({ id, api, baseUrl, apiKey }: Provider, modelId: string): Promise<LanguageModelV4> {
  const base = baseUrl.replace(/\/+$/, "");
  const versioned = (version: string): string => (/\/v\d\w*$/.test(base) ? base : `${base}/${version}`);
  // Given no key, an SDK reads its vendor's from the environment, and would send that to this server.
  const key = apiKey ?? "none";
  switch (api) {
    case "anthropic-messages":
      return (await import("@ai-sdk/anthropic")).createAnthropic({ baseURL: versioned("v1"), apiKey: key })(modelId);
    case "openai-responses":
      return (await import("@ai-sdk/openai")).createOpenAI({ baseURL: base, apiKey: key }).responses(modelId);
    case "google-generative-ai":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI({ baseURL: versioned("v1beta"), apiKey: key })(
        modelId,
      );
    case "openai-completions": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return createOpenAICompatible({ name: id, baseURL: base, apiKey, includeUsage: true })(modelId);
    }
  }
}
