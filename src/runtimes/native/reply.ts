import type { LanguageModelV4StreamPart } from "@ai-sdk/provider";
import { quote } from "../../base/text.ts";
import type { AssistantPart, ProviderData } from "../../domain/entry.ts";
import type { Usage } from "../../domain/usage.ts";
import type { Model } from "./model.ts";
import { ModelError } from "./model-error.ts";
import { usageOf } from "./model-facts.ts";
import { ThinkTagFilter } from "./think-tags.ts";
import type { Finish } from "./wires/wire.ts";

const REPLY_CHARS = 16_000_000;

/** A tool call as the model wrote it, its arguments still text. */
export interface RawCall {
  type: "raw-call";
  id: string;
  name: string;
  input: string;
  provider?: ProviderData;
}

type Words = Exclude<AssistantPart, { type: "tool-call" }>;

export interface Reply {
  parts: (Words | RawCall)[];
  usage: Usage;
  finish: "stop" | "tool-calls" | "length" | "content-filter" | "window-full";
}

/** Providers' own words for an ending, where the SDK does not know them or does not tell them apart. */
const RAW_FINISHES: [RegExp, Reply["finish"]][] = [
  [/^(model_context_window_exceeded|model_length)$/i, "window-full"],
  [/^(eos(_token)?|end(_turn)?|stop(_sequence)?|completed?|function_call|tool_(use|call))$/i, "stop"],
  [/^max_tokens$/i, "length"],
  [/^(sensitive|language)$/i, "content-filter"],
];

/** Undefined unless the reply is known to have come to an end. */
function finishOf({ finishReason: { unified, raw = "" } }: Finish): Reply["finish"] | undefined {
  if (unified === "error" || unified === "interrupted") return undefined;
  if (unified !== "other" && unified !== "length") return unified;
  return RAW_FINISHES.find(([words]) => words.test(raw))?.[1] ?? (unified === "length" ? unified : undefined);
}

/** Puts a stream's parts together. */
export class ReplyCollector {
  /** All that the model has written, thoughts and calls included. Undefined until it has begun. */
  writtenChars?: number;
  readonly #model: Model;
  readonly #parts: Reply["parts"] = [];
  readonly #open = new Map<string, Words>();
  readonly #filters = new Map<Words, ThinkTagFilter>();
  #finish?: Finish;

  constructor(model: Model) {
    this.#model = model;
  }

  /** Returns the text that this part adds to the answer. */
  add(part: LanguageModelV4StreamPart): string {
    if (part.type === "response-metadata") this.writtenChars ??= 0;
    if ("delta" in part) this.writtenChars = (this.writtenChars ?? 0) + part.delta.length;
    if ((this.writtenChars ?? 0) > REPLY_CHARS) {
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
        const type = part.type.startsWith("text") ? "text" : "reasoning";
        const words = this.#wordsOf(type, part.id, part.type.endsWith("start"));
        const delta = "delta" in part ? (this.#filters.get(words)?.push(part.delta) ?? part.delta) : "";
        words.text += delta;
        words.provider = part.providerMetadata ?? words.provider;
        if (type === "text") return delta;
      }
    }
    return "";
  }

  reply(): Reply {
    const finish = this.#finish && finishOf(this.#finish);
    if (!this.#finish || !finish) {
      const raw = this.#finish?.finishReason.raw;
      throw new Error(`its reply was cut off${raw ? ` (${raw})` : ""}`);
    }
    for (const [words, filter] of this.#filters) words.text += filter.end();

    const { usd, reasoning } = this.#model.wire.readFinish?.(this.#finish) ?? {};
    if (reasoning) this.#parts.push({ type: "reasoning", text: "", provider: reasoning });
    const { inputTokens, outputTokens } = this.#finish.usage;
    const { total: input = 0, cacheRead = 0, cacheWrite = 0 } = inputTokens;
    const usage = usageOf(this.#model, { input, output: outputTokens.total ?? 0, cacheRead, cacheWrite });
    return { parts: this.#parts, usage: usd === undefined ? usage : { ...usage, usd, unpriced: false }, finish };
  }

  #wordsOf(type: Words["type"], id: string, isNew: boolean): Words {
    const open = this.#open.get(`${type}/${id}`);
    if (open && !isNew) return open;
    const words: Words = { type, text: "" };
    this.#open.set(`${type}/${id}`, words);
    if (type === "text") this.#filters.set(words, new ThinkTagFilter());
    this.#parts.push(words);
    return words;
  }
}

/** Refuses a reply that came to an end, and still cannot be used. */
export function checkReply({ parts, finish }: Reply, { name }: Model): void {
  if (finish === "window-full")
    throw new ModelError("overflow", `The window of ${quote(name)} filled during its reply.`);
  if (finish === "content-filter" || finish === "tool-calls") return;
  if (parts.some((part) => part.type === "raw-call" || (part.type === "text" && part.text.trim()))) return;
  const fix = finish === "length" ? "It reached its output limit first: raise its `maxTokens`" : "Write again";
  throw new ModelError(
    "empty",
    `The model ${quote(name)} gave an empty reply, with no text and no tool call. ${fix}, or pick another with \`/session model\`.`,
  );
}
