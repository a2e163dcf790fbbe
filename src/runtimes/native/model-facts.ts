import { BUILT_IN_PROVIDERS, type Provider, splitModelName } from "../../config/providers.ts";
import type { ModelConfig } from "../../config/schema.ts";
import type { Usage } from "../../domain/usage.ts";

const UNKNOWN_WINDOW = 128_000;

export interface Tokens {
  /** All input tokens, the cached ones included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** The input is a recording of this length. */
  audioSeconds?: number;
}

export interface ModelFacts {
  window: number;
  maxTokens?: number;
  takesImages: boolean;
  /** In USD; undefined where no price is known. */
  priceOf(tokens: Tokens): number | undefined;
}

/** The config wins over the price list, which is loaded only where the config leaves something out. */
export async function factsOf(provider: Provider, model: string): Promise<ModelFacts> {
  const { modelId } = splitModelName(model);
  const { contextWindow, maxTokens, cost, input } = provider.models.find(({ id }) => id === modelId) ?? {};
  const lookUp = contextWindow && cost ? undefined : await priceListFor(provider, modelId);
  return {
    window: contextWindow ?? lookUp?.({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0 })?.window ?? UNKNOWN_WINDOW,
    maxTokens,
    takesImages: input?.includes("image") ?? true,
    priceOf: (tokens) => (cost ? configuredPrice(cost, tokens) : lookUp?.(tokens)?.usd),
  };
}

export function usageOf({ priceOf }: Pick<ModelFacts, "priceOf">, tokens: Tokens): Usage {
  const { input, output, cacheRead } = tokens;
  const isFree = (): boolean => priceOf({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0 }) === 0;
  const usd = input + output > 0 || isFree() ? priceOf(tokens) : undefined;
  return { input, output, cached: cacheRead, usd: usd ?? 0, unpriced: usd === undefined };
}

export function configuredPrice(
  cost: NonNullable<ModelConfig["cost"]>,
  { input, output, cacheRead, cacheWrite }: Tokens,
): number {
  const fresh = (input - cacheRead - cacheWrite) * cost.input;
  const cached = cacheRead * (cost.cacheRead ?? cost.input) + cacheWrite * (cost.cacheWrite ?? cost.input);
  return (fresh + cached + output * cost.output) / 1e6;
}

type LookUp = (tokens: Tokens) => { usd?: number; window?: number } | undefined;

async function priceListFor({ id, baseUrl }: Provider, modelId: string): Promise<LookUp | undefined> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  const isBuiltIn = BUILT_IN_PROVIDERS.some((builtIn) => builtIn.id === id);
  const provider = findProvider(isBuiltIn ? { providerId: id } : { providerApiUrl: baseUrl });
  if (!provider) return undefined;
  return ({ input, output, cacheRead, cacheWrite, audioSeconds: seconds }) => {
    const usage = {
      input_tokens: input,
      output_tokens: output,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
      ...(seconds !== undefined && { input_audio_tokens: input, audio_seconds: seconds, input_audio_seconds: seconds }),
    };
    const found = calcPrice(usage, modelId, { providerId: provider.id });
    if (!found) return undefined;
    const isListed = Object.keys(found.model_price).length > 0;
    return { usd: isListed ? found.total_price : undefined, window: found.model.context_window };
  };
}
