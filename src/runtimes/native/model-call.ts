import type { LanguageModelV4CallOptions, LanguageModelV4StreamPart } from "@ai-sdk/provider";
import type { Thinking } from "../../config/values.ts";
import type { AssistantPart, ProviderData } from "../../sessions/entries.ts";
import type { Usage } from "../../sessions/usage.ts";
import { quote } from "../../text.ts";
import { type Clock, MINUTE } from "../../time/clock.ts";
import { formatDuration } from "../../time/durations.ts";
import type { Model } from "./model.ts";
import { ModelError, modelErrorOf } from "./model-error.ts";
import type { Tokens } from "./model-facts.ts";
import { CHARS_PER_TOKEN } from "./result-cap.ts";

const SILENCE_LIMIT = 2 * MINUTE;
/** Some providers send nothing while a model thinks. Node's own HTTP client gives up at five minutes. */
const SILENCE_LIMIT_THINKING = 5 * MINUTE;
const REPLY_CHARS = 16_000_000;

export interface ModelRequest extends Pick<LanguageModelV4CallOptions, "prompt" | "tools"> {
  thinking?: Thinking;
}

/** A tool call as the model wrote it, its arguments still text. */
export interface RawCall {
  type: "raw-call";
  id: string;
  name: string;
  input: string;
  provider?: ProviderData;
}

type Words = Exclude<AssistantPart, { type: "tool-call" }>;
type Finish = Extract<LanguageModelV4StreamPart, { type: "finish" }>;

export interface Reply {
  parts: (Words | RawCall)[];
  usage: Usage;
  finish: Finish["finishReason"]["unified"];
}

/** One request. It gives a whole reply or throws a `ModelError`: a stream that is cut or goes silent is a failure. */
export async function callModel(
  model: Model,
  { prompt, tools, thinking }: ModelRequest,
  { clock, signal, onText }: { clock: Clock; signal: AbortSignal; onText?(delta: string): void },
): Promise<Reply> {
  signal.throwIfAborted();
  const request = new AbortController();
  const abort = (): void => request.abort(signal.reason);
  signal.addEventListener("abort", abort);

  const limit = thinking && ["medium", "high", "xhigh"].includes(thinking) ? SILENCE_LIMIT_THINKING : SILENCE_LIMIT;
  let heardAt = clock.now();
  const watch = (): void => {
    if (clock.now() < heardAt + limit) cancelWatch = clock.at(heardAt + limit, watch);
    else request.abort(new Error(`it sent nothing for ${formatDuration(limit)}`));
  };
  let cancelWatch = clock.at(heardAt + limit, watch);

  try {
    const { stream } = await model.language.doStream({
      prompt,
      tools: tools?.length ? tools : undefined,
      maxOutputTokens: model.maxTokens,
      reasoning: thinking === "off" ? "none" : thinking,
      providerOptions: model.options,
      abortSignal: request.signal,
    });
    const collector = new Collector(model);
    for await (const part of stream) {
      heardAt = clock.now();
      collector.add(part);
      if (part.type === "text-delta") onText?.(part.delta);
    }
    return collector.reply();
  } catch (error) {
    signal.throwIfAborted();
    throw modelErrorOf(request.signal.aborted ? request.signal.reason : error, model);
  } finally {
    cancelWatch();
    signal.removeEventListener("abort", abort);
  }
}

/** For a call whose provider reported nothing. Images are left out, as their bytes say nothing of their tokens. */
export function estimateUsage(model: Model, request: ModelRequest, writtenChars: number): Usage {
  const sent = JSON.stringify(request, (_, value) => (value?.type === "file" ? undefined : value));
  const tokens = (chars: number): number => Math.ceil(chars / CHARS_PER_TOKEN);
  return usageOf(model, { input: tokens(sent.length), output: tokens(writtenChars), cacheRead: 0, cacheWrite: 0 });
}

function usageOf(model: Model, tokens: Tokens): Usage {
  const { input, output, cacheRead } = tokens;
  const usd = input + output > 0 ? model.priceOf(tokens) : undefined;
  return { input, output, cached: cacheRead, usd: usd ?? 0, unpriced: usd === undefined };
}

class Collector {
  readonly #model: Model;
  readonly #parts: Reply["parts"] = [];
  readonly #open = new Map<string, Words>();
  #finish?: Finish;
  #chars = 0;

  constructor(model: Model) {
    this.#model = model;
  }

  add(part: LanguageModelV4StreamPart): void {
    if ("delta" in part) this.#chars += part.delta.length;
    if (this.#chars > REPLY_CHARS) {
      throw new ModelError("lasting", `The model ${quote(this.#model.name)} wrote without end. Set its \`maxTokens\`.`);
    }
    switch (part.type) {
      case "error":
        throw part.error;
      case "finish":
        this.#finish = part;
        break;
      case "tool-call": {
        const { toolCallId: id, toolName: name, input, providerMetadata: provider } = part;
        this.#parts.push({ type: "raw-call", id, name, input, provider });
        break;
      }
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const words = this.#wordsOf(
          part.type.startsWith("text") ? "text" : "reasoning",
          part.id,
          part.type.endsWith("start"),
        );
        if ("delta" in part) words.text += part.delta;
        words.provider = part.providerMetadata ?? words.provider;
      }
    }
  }

  reply(): Reply {
    const { unified, raw } = this.#finish?.finishReason ?? {};
    if (!this.#finish || !unified || unified === "error" || (unified === "other" && raw === undefined)) {
      throw new Error(raw ?? "its reply was cut off");
    }
    const { inputTokens, outputTokens } = this.#finish.usage;
    const { total: input = 0, cacheRead = 0, cacheWrite = 0 } = inputTokens;
    const output = outputTokens.total ?? 0;
    const usage = usageOf(this.#model, { input, output, cacheRead, cacheWrite });
    return { parts: this.#parts, usage, finish: unified };
  }

  #wordsOf(type: Words["type"], id: string, isNew: boolean): Words {
    const open = this.#open.get(`${type}/${id}`);
    if (open && !isNew) return open;
    const words: Words = { type, text: "" };
    this.#open.set(`${type}/${id}`, words);
    this.#parts.push(words);
    return words;
  }
}
