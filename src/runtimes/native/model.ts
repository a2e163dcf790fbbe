import type { LanguageModelV4 } from "@ai-sdk/provider";
import { type Provider, providerOf, splitModelName } from "../../config/providers.ts";
import type { Settings } from "../../config/settings.ts";
import { factsOf, type ModelFacts } from "./model-facts.ts";
import { watchedFetch } from "./silence-watch.ts";
import type { Wire, WireFactory } from "./wires/wire.ts";

export interface Model extends ModelFacts {
  /** `provider/id`. */
  name: string;
  provider: Provider;
  wire: Wire;
  /** Shared by all requests, as an SDK builds and compiles its schemas for each client. */
  client: LanguageModelV4;
}

export async function openModel(settings: Settings, name: string): Promise<Model> {
  const provider = providerOf(settings, name);
  const [facts, { createWire }] = await Promise.all([factsOf(provider, name), loadWire(provider)]);
  const wire = createWire(provider, splitModelName(name).modelId);
  return { ...facts, name, provider, wire, client: wire.connect(watchedFetch) };
}

function loadWire({ id, api, baseUrl }: Provider): Promise<{ createWire: WireFactory }> {
  switch (api) {
    case "anthropic-messages":
      return import("./wires/anthropic.ts");
    case "openai-responses":
      return import("./wires/openai.ts");
    case "google-generative-ai":
      return import("./wires/google.ts");
    case "openai-completions": {
      const isOpenRouter = id === "openrouter" || /(^|\.)openrouter\.ai$/.test(new URL(baseUrl).hostname);
      return isOpenRouter ? import("./wires/openrouter.ts") : import("./wires/compatible.ts");
    }
  }
}
