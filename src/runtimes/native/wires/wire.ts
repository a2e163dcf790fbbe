import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4StreamPart,
  SharedV4ProviderOptions,
} from "@ai-sdk/provider";
import type { Provider } from "../../../config/providers.ts";
import type { ProviderData } from "../../../domain/entry.ts";
import type { Thinking } from "../../../domain/thinking.ts";

export interface WireRequest extends Pick<LanguageModelV4CallOptions, "prompt" | "tools"> {
  thinking?: Thinking;
}

export type Finish = Extract<LanguageModelV4StreamPart, { type: "finish" }>;

/** One wire format, with what its services ask for beyond the SDK's defaults. */
export interface Wire {
  connect(fetch: typeof globalThis.fetch): LanguageModelV4;
  options?: SharedV4ProviderOptions;
  adapt?(request: WireRequest): WireRequest;
  /** What only the end of a stream tells: the true cost, and reasoning that the next request must carry. */
  readFinish?(finish: Finish): { usd?: number; reasoning?: ProviderData };
  /** A thought is refused unless all that precedes it is unchanged. */
  bindsThinking?: boolean;
  /** Its models think unasked, and send nothing meanwhile. */
  thinksInSilence?: boolean;
}

export type WireFactory = (provider: Provider, modelId: string) => Wire;

/** With `version` added, unless the address ends in one. */
export function baseUrlOf({ baseUrl }: Provider, version?: string): string {
  const base = baseUrl.replace(/\/+$/, "");
  return !version || /\/v\d\w*$/.test(base) ? base : `${base}/${version}`;
}

/** Given no key, an SDK reads its vendor's from the environment, and would send that to this server. */
export const keyOf = ({ apiKey }: Provider): string => apiKey ?? "none";
