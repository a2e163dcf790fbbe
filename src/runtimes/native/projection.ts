import type { LanguageModelV4Message, LanguageModelV4Prompt } from "@ai-sdk/provider";
import type { Conversation, Spoken } from "../../sessions/conversation.ts";
import { type AssistantEntry, callsOf, type PromptEntry, type ToolCallPart } from "../../sessions/entries.ts";
import { cutResult } from "./result-cap.ts";

export interface Lens {
  model: string;
  /** For one tool result. */
  cap: number;
  /** Base64 by blob id. An image that is not here is left out. */
  images: ReadonlyMap<string, string>;
}

type Content<Role> = Extract<LanguageModelV4Message, { role: Role }>["content"];

const NO_RESULT = "This call has no result here: the turn ended or was forked first. Do not assume that it ran.";
const DROPPED = "[This result was dropped to fit the context.]";
const SQUEEZE_CAPS = 4;

/** The messages that a conversation stands for. More entries only add messages, until a `squeeze` or `no-images`. */
export function project({ summary, entries }: Conversation, lens: Lens): LanguageModelV4Prompt {
  const messages: LanguageModelV4Prompt = summary ? [{ role: "user", content: [{ type: "text", text: summary }] }] : [];
  const dropped = squeezedOut(entries, lens.cap);
  const imagesFrom = entries.findLastIndex(({ kind }) => kind === "no-images");
  let unanswered: ToolCallPart[] = [];
  const answerNext = (value: string, failed: boolean): void => {
    const call = unanswered.shift();
    if (!call) return;
    const output = { type: failed ? ("error-text" as const) : ("text" as const), value };
    messages.push({ role: "tool", content: [{ type: "tool-result", ...addressOf(call), output }] });
  };
  const answerRest = (): void => {
    while (unanswered.length > 0) answerNext(NO_RESULT, true);
  };

  for (const [index, entry] of entries.entries()) {
    if (entry.kind === "tool-result") {
      answerNext(dropped.has(entry) ? DROPPED : cutResult(entry.text || "(no output)", lens.cap), entry.failed);
    } else if (entry.kind === "prompt") {
      answerRest();
      messages.push({ role: "user", content: userContent(entry, index > imagesFrom ? lens.images : undefined) });
    } else if (entry.kind === "assistant") {
      answerRest();
      unanswered = callsOf(entry);
      const content = assistantContent(entry, lens.model);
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

/** Anthropic takes only these characters, and another provider, or a confused model, may have used others. */
function addressOf({ id, name }: ToolCallPart): { toolCallId: string; toolName: string } {
  return { toolCallId: id.replace(/[^\w-]/g, "_"), toolName: name.replace(/[^\w-]/g, "_") || "unnamed" };
}

function userContent({ messages }: PromptEntry, images: Lens["images"] | undefined): Content<"user"> {
  const content: Content<"user"> = [{ type: "text", text: messages.map(({ text }) => text).join("\n\n") }];
  for (const { blobId, mediaType } of messages.flatMap((message) => message.images)) {
    const data = images?.get(blobId);
    if (data) content.push({ type: "file", mediaType, data: { type: "data", data } });
  }
  return content;
}

/** Thoughts and their signatures mean something only to the model that wrote them. */
function assistantContent(entry: AssistantEntry, model: string): Content<"assistant"> {
  const isOwn = entry.model === model;
  return entry.parts.flatMap((part): Content<"assistant"> => {
    const providerOptions = isOwn ? part.provider : undefined;
    if (part.type === "tool-call")
      return [{ type: "tool-call", ...addressOf(part), input: part.input, providerOptions }];
    const counts = part.type === "text" ? part.text.trim() !== "" : isOwn;
    return counts ? [{ type: part.type, text: part.text, providerOptions }] : [];
  });
}

/** Marks the system prompt, the end of the last request and the end of this one. */
export function withCacheBreakpoints(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  const marked = [0, prompt.findLastIndex(({ role }) => role === "assistant") - 1, prompt.length - 1];
  const providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  return prompt.map((message, index) => (marked.includes(index) ? { ...message, providerOptions } : message));
}
