import { createHash } from "node:crypto";
import type { LanguageModelV4Message } from "@ai-sdk/provider";
import type { Reply } from "./reply.ts";
import type { WireRequest } from "./wires/wire.ts";

/**
 * Anthropic binds a thought to the system prompt, the tools and the messages before it, and refuses it after any other.
 * A fork, a binding, a compaction or a new config changes those. So each thought is stored with a digest of what
 * preceded it, and is left out where that differs. Returns the digest for the reply to this request, too.
 */
export function withoutStaleThinking({ prompt, tools }: WireRequest): WireRequest & { prefix: string } {
  const hash = createHash("sha256").update(JSON.stringify(tools ?? []));
  const digest = (): string => hash.copy().digest("base64url");
  const kept = prompt.map((message) => {
    const current = message.role === "assistant" ? withThoughtsOf(digest(), message) : message;
    hash.update(JSON.stringify(current));
    return current;
  });
  return { prompt: kept, tools, prefix: digest() };
}

type AssistantMessage = Extract<LanguageModelV4Message, { role: "assistant" }>;

function withThoughtsOf(prefix: string, message: AssistantMessage): AssistantMessage {
  const content = message.content.filter(
    ({ type, providerOptions }) => type !== "reasoning" || providerOptions?.bobbin?.prefix === prefix,
  );
  return { ...message, content };
}

export function markThinking(reply: Reply, prefix: string): Reply {
  const parts = reply.parts.map((part) =>
    part.type === "reasoning" ? { ...part, provider: { ...part.provider, bobbin: { prefix } } } : part,
  );
  return { ...reply, parts };
}
