import { type Clock, MINUTE } from "../../base/clock.ts";
import type { Usage } from "../../domain/usage.ts";
import type { Model } from "./model.ts";
import { modelErrorOf } from "./model-error.ts";
import { usageOf } from "./model-facts.ts";
import { type Reply, ReplyCollector } from "./reply.ts";
import { CHARS_PER_TOKEN } from "./result-cap.ts";
import { watchForSilence } from "./silence-watch.ts";
import { markThinking, withoutStaleThinking } from "./stale-thinking.ts";
import type { WireRequest } from "./wires/wire.ts";

const SILENCE_LIMIT = 2 * MINUTE;
/** Some providers send nothing while a model thinks. Node's own HTTP client gives up at five minutes. */
const SILENCE_LIMIT_THINKING = 5 * MINUTE;

export type ModelRequest = WireRequest;

interface CallOptions {
  clock: Clock;
  signal: AbortSignal;
  onText?(delta: string): void;
  /** A provider bills a reply that was stopped or cut, but reports nothing of it. This gets an estimate. */
  onUnreported?(usage: Usage): void;
}

/** One request. It gives a whole reply or throws a `ModelError`: a stream that is cut or goes silent is a failure. */
export async function callModel(model: Model, request: ModelRequest, options: CallOptions): Promise<Reply> {
  if (!model.wire.bindsThinking) return stream(model, request, options);
  const { prefix, ...current } = withoutStaleThinking(request);
  return markThinking(await stream(model, { ...request, ...current }, options), prefix);
}

async function stream(model: Model, request: ModelRequest, options: CallOptions): Promise<Reply> {
  const { clock, signal, onText, onUnreported } = options;
  const { wire } = model;
  const { prompt, tools, thinking } = wire.adapt?.(request) ?? request;
  signal.throwIfAborted();
  const thinks = thinking ? ["medium", "high", "xhigh"].includes(thinking) : wire.thinksInSilence;
  const watch = watchForSilence(clock, thinks ? SILENCE_LIMIT_THINKING : SILENCE_LIMIT, signal);
  const collector = new ReplyCollector(model);
  try {
    const response = await model.client.doStream({
      prompt,
      tools: tools?.length ? tools : undefined,
      maxOutputTokens: model.maxTokens,
      reasoning: thinking === "off" ? "none" : thinking,
      providerOptions: wire.options,
      abortSignal: watch.signal,
    });
    for await (const part of response.stream) {
      const text = collector.add(part);
      if (text) onText?.(text);
    }
    return collector.reply();
  } catch (error) {
    const failure = modelErrorOf(watch.signal.aborted ? watch.signal.reason : error, model, clock.now());
    watch.abort();
    const { writtenChars } = collector;
    const isBilled = signal.aborted || (failure.kind === "busy" ? Boolean(writtenChars) : writtenChars !== undefined);
    if (isBilled) onUnreported?.(estimateUsage(model, request, writtenChars ?? 0));
    signal.throwIfAborted();
    throw failure;
  } finally {
    watch.stop();
  }
}

/** Images are left out, as their bytes say nothing of their tokens. */
function estimateUsage(model: Model, request: ModelRequest, writtenChars: number): Usage {
  const sent = JSON.stringify(request, (_, value) => (value?.type === "file" ? undefined : value));
  const tokens = (chars: number): number => Math.ceil(chars / CHARS_PER_TOKEN);
  return usageOf(model, { input: tokens(sent.length), output: tokens(writtenChars), cacheRead: 0, cacheWrite: 0 });
}
