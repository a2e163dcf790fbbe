import type { MetadataExtractor } from "@ai-sdk/openai-compatible";
import type { LanguageModelV4Message } from "@ai-sdk/provider";
import { z } from "zod";
import { createWire as createCompatibleWire } from "./compatible.ts";
import type { WireFactory } from "./wire.ts";

const SKIP_SIGNATURE = "skip_thought_signature_validator";

const detailSchema = z
  .object({ type: z.string(), text: z.string().nullish(), summary: z.string().nullish() })
  .catchall(z.json());
type Detail = z.output<typeof detailSchema>;

const chunkSchema = z
  .object({
    error: z.object({ message: z.string(), code: z.unknown().optional() }).optional(),
    choices: z.array(z.object({ delta: z.object({ reasoning_details: z.array(detailSchema).nullish() }) })).optional(),
  })
  .catch({});

const billSchema = z.object({
  cost: z.number().min(0),
  is_byok: z.boolean().nullish(),
  cost_details: z.object({ upstream_inference_cost: z.number().nullish() }).nullish(),
});

export const createWire: WireFactory = (provider, modelId) => {
  const isAnthropic = /^~?anthropic\//.test(modelId);
  const isGemini = /^~?google\/gemini-(?![12]\.)/.test(modelId);
  return {
    ...createCompatibleWire(provider, modelId, {
      metadataExtractor,
      // Anthropic's models are cached only on request.
      transformRequestBody: (body) => (isAnthropic ? { ...body, cache_control: { type: "ephemeral" } } : body),
    }),
    adapt(request) {
      const prompt = request.prompt.map(withReasoningDetails);
      return { ...request, prompt: isGemini ? prompt.map(withSignatureWaived) : prompt };
    },
    readFinish({ usage, providerMetadata }) {
      const details = providerMetadata?.openrouter?.reasoning_details;
      return { usd: costOf(usage.raw), reasoning: details ? { openrouter: { details } } : undefined };
    },
    bindsThinking: isAnthropic,
  };
};

/** With the operator's own key at the vendor, `cost` is only OpenRouter's fee. */
function costOf(usage: unknown): number | undefined {
  const bill = billSchema.safeParse(usage).data;
  return bill && bill.cost + ((bill.is_byok && bill.cost_details?.upstream_inference_cost) || 0);
}

/** The details hold the thoughts' signatures, without which Gemini refuses a tool's result. */
function withReasoningDetails(message: LanguageModelV4Message): LanguageModelV4Message {
  if (message.role !== "assistant") return message;
  const reasoning_details = message.content.find((part) => part.providerOptions?.openrouter?.details)?.providerOptions
    ?.openrouter?.details;
  if (!reasoning_details) return message;
  const content = message.content.filter(({ type }) => type !== "reasoning");
  return { ...message, content, providerOptions: { openaiCompatible: { reasoning_details } } };
}

/** Another model's call has no signature. Google has a value for that case, which its own wire's SDK sends too. */
function withSignatureWaived(message: LanguageModelV4Message): LanguageModelV4Message {
  if (message.role !== "assistant" || message.providerOptions?.openaiCompatible) return message;
  const id = message.content.find((part) => part.type === "tool-call")?.toolCallId;
  if (!id) return message;
  const waiver = { type: "reasoning.encrypted", format: "google-gemini-v1", index: 0, id, data: SKIP_SIGNATURE };
  return { ...message, providerOptions: { openaiCompatible: { reasoning_details: [waiver] } } };
}

/** Reads what the SDK's own schema leaves out of each chunk. */
const metadataExtractor: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: Detail[] = [];
    return {
      processChunk(chunk) {
        const { error, choices } = chunkSchema.parse(chunk);
        if (error) {
          throw Object.assign(new Error(error.message), {
            statusCode: error.code,
            responseBody: JSON.stringify(chunk),
          });
        }
        for (const piece of choices?.[0]?.delta.reasoning_details ?? []) addPiece(details, piece);
      },
      buildMetadata: () => (details.length > 0 ? { openrouter: { reasoning_details: details } } : undefined),
    };
  },
};

/** A thought streams in pieces, the last of which has its signature. It must go back whole. */
function addPiece(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" ? "summary" : undefined;
  if (field && last?.type === piece.type && last.index === piece.index && !last.signature) {
    Object.assign(last, piece, { [field]: (last[field] ?? "") + (piece[field] ?? "") });
  } else details.push(piece);
}
