import { SKIP_SIGNATURE } from "./google.ts";
import { blocksOf, cacheMarksOf, data, digest, Refused, textOf, trailing } from "./wire.ts";

/** https://openrouter.ai/docs/errors gives the shape. The model's own provider has its words in `metadata.raw`. */
export const upstreamError = (status, message) =>
  new Refused(status, {
    error: {
      code: status,
      message: "Provider returned error",
      metadata: { raw: JSON.stringify({ error: { message } }), provider_name: "Upstream" },
    },
  });

const isClaude = (model) => model.startsWith("anthropic/");
const isGemini3 = (model) => model.startsWith("google/gemini-3");
const marksIn = (body) => cacheMarksOf([body, ...body.messages.flatMap(({ content }) => blocksOf(content))]);
const THOUGHTS = ["private ", "thoughts"];

/** OpenAI's chat completions, under OpenRouter's rules. */
export const openrouter = {
  id: "openrouter",
  variable: "OPENROUTER_API_KEY",
  models: ["anthropic/claude-sonnet-5.5", "google/gemini-3.5-flash"],
  base: "/api/v1",
  route: /^\/chat\/completions$/,
  ping: ": OPENROUTER PROCESSING\n\n",

  check({ headers, body }, { key }) {
    // https://openrouter.ai/docs/errors
    if (headers.authorization !== `Bearer ${key}`) {
      throw new Refused(401, { error: { code: 401, message: "No auth credentials found" } });
    }
    checkToolPairs(body.messages);
    checkReasoning(body);
    // Reported: Anthropic's limit holds here too.
    if (isClaude(body.model) && marksIn(body) > 4) {
      throw upstreamError(400, `A maximum of 4 blocks with cache_control may be provided. Found ${marksIn(body)}.`);
    }
  },

  read: ({ messages }) => ({
    prompt: textOf(messages.findLast(({ role }) => role === "user")?.content),
    results: trailing(messages, ({ role }) => role === "tool").map(({ content }) => textOf(content)),
  }),

  reply({ text, calls, stop, usage, serial }, { body, model }, { memory }) {
    const chunk = (delta, finish_reason = null, more = {}) =>
      data({ id: `gen-${serial}`, model, choices: [{ index: 0, delta, finish_reason }], ...more });
    const toolCalls = calls.map(({ name, input }, index) => ({
      index,
      id: `tool_${serial}_${index}`,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    // Claude's thinking comes in pieces, and its signature last. Gemini's is one sealed item, which names its call.
    const piece = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };
    const thinking = [
      ...THOUGHTS.map((words) => chunk({ reasoning: words, reasoning_details: [{ ...piece, text: words }] })),
      chunk({ reasoning_details: [{ ...piece, signature: digest(model, THOUGHTS.join("")) }] }),
    ];
    const { id } = toolCalls[0] ?? {};
    const sealed = { type: "reasoning.encrypted", format: "google-gemini-v1", index: 0, id, data: digest(model, id) };

    // https://openrouter.ai/docs/guides/best-practices/prompt-caching: Anthropic's models are cached only on request.
    const caches = !isClaude(model) || marksIn(body) > 0;
    const cacheKey = digest(model, body.tools, textOf(body.messages[0].content));
    const cached_tokens = caches ? Math.min(memory.get(cacheKey) ?? 0, usage.input) : 0;
    if (caches) memory.set(cacheKey, usage.input);
    const counts = {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      prompt_tokens_details: { cached_tokens },
      cost: usage.cost ?? 0.001,
    };
    return {
      opening: [openrouter.ping],
      content: [
        ...(isClaude(model) && body.reasoning_effort !== "none" ? thinking : []),
        ...(text ? [chunk({ role: "assistant", content: text })] : []),
        ...toolCalls.map((call) => chunk({ tool_calls: [call] })),
        ...(isGemini3(model) && id ? [chunk({ reasoning_details: [sealed] })] : []),
      ],
      closing: [
        chunk({}, stop ?? (id ? "tool_calls" : "stop")),
        chunk({}, null, { usage: counts }),
        "data: [DONE]\n\n",
      ],
    };
  },
};

/** Reported, of OpenAI's own service. */
function checkToolPairs(messages) {
  let open = [];
  for (const { role, tool_calls = [], tool_call_id } of [...messages, { role: "end" }]) {
    if (role === "tool" && !open.includes(tool_call_id)) {
      throw upstreamError(
        400,
        "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'.",
      );
    }
    if (role !== "tool" && open.length > 0) {
      throw upstreamError(
        400,
        "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.",
      );
    }
    open = role === "tool" ? open.filter((id) => id !== tool_call_id) : tool_calls.map(({ id }) => id);
  }
}

function checkReasoning({ model, messages }) {
  // Reported: Gemini 3 needs the details of each step of the current turn back, or Google's value that skips the check.
  const turn = isGemini3(model) ? trailing(messages, ({ role }) => role !== "user") : [];
  for (const { tool_calls, reasoning_details = [] } of turn.filter((message) => message.tool_calls?.length > 0)) {
    const { id } = tool_calls[0];
    const taken = [digest(model, id), SKIP_SIGNATURE];
    if (!reasoning_details.some((detail) => detail.id === id && taken.includes(detail.data))) {
      throw upstreamError(400, "Gemini models require OpenRouter reasoning details to be preserved in each request.");
    }
  }
  // Anthropic's own rule: a signature goes with the whole of its text.
  const details = isClaude(model) ? messages.flatMap(({ reasoning_details = [] }) => reasoning_details) : [];
  if (details.some(({ signature, text }) => signature && signature !== digest(model, text))) {
    throw upstreamError(400, "Invalid `signature` in `thinking` block");
  }
}
