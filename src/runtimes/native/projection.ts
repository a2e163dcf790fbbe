import type { LanguageModelV4Message, LanguageModelV4Prompt } from "@ai-sdk/provider";
import { idFrom } from "../../base/ids.ts";
import { type AssistantEntry, callsOf, type PromptEntry, type ToolCallPart } from "../../domain/entry.ts";
import type { History, Spoken } from "../../domain/history.ts";
import { cutResult } from "./result-cap.ts";

export interface ProjectionOptions {
  model: string;
  /** For one tool result. */
  cap: number;
  /** By blob id. An image that is not here is left out. */
  images: ReadonlyMap<string, LoadedImage | undefined>;
}

export interface LoadedImage {
  mediaType: string;
  base64: string;
}

type Content<Role> = Extract<LanguageModelV4Message, { role: Role }>["content"];

const NO_RESULT = "This call has no result here: the turn ended or was forked first. Do not assume that it ran.";
const DROPPED = "[This result was dropped to fit the context.]";
const SQUEEZE_CAPS = 4;
/** The limit of OpenAI's chat completions, which is the lowest. */
const LONGEST_CALL_ID = 40;

/** The messages that a history stands for. More entries only add messages, until a `squeeze` or `no-images`. */
export function project({ summary, entries }: History, options: ProjectionOptions): LanguageModelV4Prompt {
  const messages: LanguageModelV4Prompt = summary ? [{ role: "user", content: [{ type: "text", text: summary }] }] : [];
  const dropped = squeezedOut(entries, options.cap);
  const imagesFrom = entries.findLastIndex(({ kind }) => kind === "no-images");
  const usedIds = new Set<string>();
  let unanswered: ToolCallPart[] = [];
  const answerNext = (value: string, failed: boolean): void => {
    const call = unanswered.shift();
    if (!call) return;
    const output = { type: failed ? ("error-text" as const) : ("text" as const), value };
    const result = { type: "tool-result" as const, toolCallId: call.id, toolName: call.name, output };
    // Gemini wants the results of one reply's calls in one message.
    const last = messages.at(-1);
    if (last?.role === "tool") last.content.push(result);
    else messages.push({ role: "tool", content: [result] });
  };
  const answerRest = (): void => {
    while (unanswered.length > 0) answerNext(NO_RESULT, true);
  };

  for (const [index, entry] of entries.entries()) {
    if (entry.kind === "tool-result") {
      answerNext(dropped.has(entry) ? DROPPED : cutResult(entry.text || "(no output)", options.cap), entry.failed);
    } else if (entry.kind === "prompt") {
      answerRest();
      messages.push({ role: "user", content: userContent(entry, index > imagesFrom ? options.images : undefined) });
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
export function squeezedOut(entries: Spoken[], cap: number): Set<Spoken> {
  const dropped = new Set<Spoken>();
  let left = SQUEEZE_CAPS * cap;
  for (const entry of entries.slice(0, entries.findLastIndex(({ kind }) => kind === "squeeze") + 1).reverse()) {
    if (entry.kind !== "tool-result") continue;
    left -= Math.min(entry.text.length, cap);
    if (left < 0 && entry.text.length > DROPPED.length) dropped.add(entry);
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

function userContent({ messages }: PromptEntry, images: ProjectionOptions["images"] | undefined): Content<"user"> {
  const content: Content<"user"> = [{ type: "text", text: messages.map(({ text }) => text).join("\n\n") }];
  for (const { blobId } of messages.flatMap((message) => message.images)) {
    const image = images?.get(blobId);
    if (image) content.push({ type: "file", mediaType: image.mediaType, data: { type: "data", data: image.base64 } });
  }
  return content;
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
