import type { LanguageModelV4Message, LanguageModelV4Prompt } from "@ai-sdk/provider";
import { idFrom } from "../../base/ids.ts";
import type { LoadedImage } from "../../base/images.ts";
import { type AssistantEntry, callsOf, type PromptImage, type ToolCallPart } from "../../domain/entry.ts";
import type { History, ModelEntry } from "../../domain/history.ts";
import { cutResult } from "./result-cap.ts";
import { imagesOverBudget } from "./result-images.ts";

export interface ProjectionOptions {
  model: string;
  /** For one tool result. */
  cap: number;
  /** By blob id. An image that is not here is left out. */
  images: ReadonlyMap<string, LoadedImage | undefined>;
}

type Content<Role> = Extract<LanguageModelV4Message, { role: Role }>["content"];

const NO_RESULT = "This call has no result here: the turn ended or was forked first. Do not assume that it ran.";
const DROPPED = "[This result was dropped to fit the context.]";
const RESULT_IMAGES = "[The images of the tool results above]";
const IMAGE_REFUSED = "[You cannot see its image: this model did not take it.]";
const IMAGE_DROPPED = "[An image of this result was dropped to fit the request.]";
const SQUEEZE_CAPS = 4;
/** About the text that costs as many tokens as a large image. */
export const IMAGE_CHARS = 6000;
/** The limit of OpenAI's chat completions, which is the lowest. */
const LONGEST_CALL_ID = 40;

/**
 * The messages that a history stands for. More entries only add messages, until a `tool-results-capped`, a `no-images`
 * or more images than a request may hold.
 */
export function project({ summary, entries }: History, options: ProjectionOptions): LanguageModelV4Prompt {
  const messages: LanguageModelV4Prompt = summary ? [{ role: "user", content: [{ type: "text", text: summary }] }] : [];
  const dropped = resultsOverBudget(entries, options.cap);
  const imagesFrom = entries.findLastIndex(({ kind }) => kind === "no-images");
  const droppedImages = imagesOverBudget(entries.slice(imagesFrom + 1), options.images);
  const usedIds = new Set<string>();
  let unanswered: ToolCallPart[] = [];
  let resultImages: Content<"user"> = [];
  const answerNext = (value: string, failed: boolean): void => {
    const call = unanswered.shift();
    if (!call) return;
    const output = { type: failed ? ("error-text" as const) : ("text" as const), value };
    const result = { type: "tool-result" as const, toolCallId: call.id, toolName: call.name, output };
    // Gemini wants the results of one reply's calls in one message.
    const last = messages.at(-1);
    if (last?.role === "tool") last.content.push(result);
    else messages.push({ role: "tool", content: [result] });
    // Not every format takes an image in a result, and none takes a message between two results.
    if (unanswered.length > 0 || resultImages.length === 0) return;
    messages.push({ role: "user", content: [{ type: "text", text: RESULT_IMAGES }, ...resultImages] });
    resultImages = [];
  };
  const answerRest = (): void => {
    while (unanswered.length > 0) answerNext(NO_RESULT, true);
  };

  for (const [index, entry] of entries.entries()) {
    const shown = imagesOf(entry).filter((image) => index > imagesFrom && !droppedImages.has(image));
    const images = dropped.has(entry) ? [] : imageParts(shown, options);
    if (entry.kind === "tool-result") {
      resultImages.push(...images);
      const lines = [cutResult(entry.text || "(no output)", options.cap)];
      // Without this line, a model describes an image that it never saw.
      if (images.length < imagesOf(entry).length) lines.push(index > imagesFrom ? IMAGE_DROPPED : IMAGE_REFUSED);
      answerNext(dropped.has(entry) ? DROPPED : lines.join("\n"), entry.failed);
    } else if (entry.kind === "prompt") {
      answerRest();
      const text = entry.messages.map((message) => message.text).join("\n\n");
      messages.push({ role: "user", content: [{ type: "text", text }, ...images] });
    } else if (entry.kind === "assistant") {
      answerRest();
      const parts = entry.parts.map((part) => (part.type === "tool-call" ? portableCall(part, usedIds) : part));
      unanswered = callsOf({ ...entry, parts });
      const content = assistantContent({ ...entry, parts }, options.model);
      if (content.some(({ type }) => type !== "reasoning")) messages.push({ role: "assistant", content });
    }
  }
  answerRest();
  return messages;
}

/** After an overflow, the results before it share one budget, and the oldest go first. */
export function resultsOverBudget(entries: ModelEntry[], cap: number): Set<ModelEntry> {
  const dropped = new Set<ModelEntry>();
  let left = SQUEEZE_CAPS * cap;
  for (const entry of entries
    .slice(0, entries.findLastIndex(({ kind }) => kind === "tool-results-capped") + 1)
    .reverse()) {
    if (entry.kind !== "tool-result") continue;
    const size = Math.min(entry.text.length, cap) + IMAGE_CHARS * imagesOf(entry).length;
    left -= size;
    if (left < 0 && size > DROPPED.length) dropped.add(entry);
  }
  return dropped;
}

/** A call that every provider takes. Another provider, or a confused model, may have used any characters, or one id twice. */
function portableCall(call: ToolCallPart, usedIds: Set<string>): ToolCallPart {
  const clean = (text: string): string => text.replace(/[^\w-]/g, "_");
  const own = clean(call.id);
  const id = own && own.length <= LONGEST_CALL_ID && !usedIds.has(own) ? own : `call_${idFrom(own, usedIds.size)}`;
  usedIds.add(id);
  return { ...call, id, name: clean(call.name) || "unnamed" };
}

export function imagesOf(entry: ModelEntry): PromptImage[] {
  if (entry.kind === "tool-result") return entry.images ?? [];
  return entry.kind === "prompt" ? entry.messages.flatMap(({ images }) => images) : [];
}

function imageParts(named: PromptImage[], { images }: ProjectionOptions): Content<"user"> {
  return named.flatMap(({ blobId }): Content<"user"> => {
    const image = images.get(blobId);
    return image ? [{ type: "file", mediaType: image.mediaType, data: { type: "data", data: image.base64 } }] : [];
  });
}

/** Thoughts and their signatures mean something only to the model that wrote them. */
function assistantContent(entry: AssistantEntry, model: string): Content<"assistant"> {
  const isOwn = entry.model === model;
  return entry.parts.flatMap((part): Content<"assistant"> => {
    const providerOptions = isOwn ? part.provider : undefined;
    if (part.type === "tool-call")
      return [{ type: "tool-call", toolCallId: part.id, toolName: part.name, input: part.input, providerOptions }];
    const counts = part.type === "text" ? part.text.trim() !== "" : isOwn;
    return counts ? [{ type: part.type, text: part.text, providerOptions }] : [];
  });
}
