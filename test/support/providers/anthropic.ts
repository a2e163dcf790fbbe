import { blocksOf, cacheMarksOf, digest, event, Refused, textOf } from "./wire.ts";

// "SDK docs" are node_modules/@ai-sdk/anthropic/docs/05-anthropic.mdx.

/** SDK docs, "Thinking Binding Controls". Haiku is reported. */
const BINDS_THINKING = /(sonnet|opus|haiku)-5-5|fable-5-[12]/;
/** SDK docs, "Adaptive-Only Models". */
const ALWAYS_THINKS = /sonnet-5-5|opus-5-5|fable-5/;
const IMAGE_STARTS = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8/,
  "image/webp": /^RIFF.{4}WEBP/s,
};

const refusal = (status, type, message) => new Refused(status, { type: "error", error: { type, message } });
const invalid = (message) => refusal(400, "invalid_request_error", message);
const ofType = (message, wanted) => blocksOf(message?.content).filter(({ type }) => type === wanted);
const placedBlocks = (messages) =>
  messages.flatMap(({ role, content }, at) =>
    blocksOf(content).map((block, index) => ({ role, block, path: `messages.${at}.content.${index}` })),
  );

export const anthropic = {
  id: "anthropic",
  variable: "ANTHROPIC_API_KEY",
  models: ["claude-sonnet-5-5", "claude-opus-5-5"],
  base: "/v1",
  route: /^\/messages$/,
  ping: event("ping"),

  check({ headers, body }, { key }) {
    // SDK docs, "Provider Instance": the key goes in `x-api-key`.
    if (headers["x-api-key"] !== key) throw refusal(401, "authentication_error", "invalid x-api-key");
    checkThinkingSetting(body);
    checkBlocks(body);
    checkToolPairs(body.messages);
    checkSignatures(body);
    // Reported, for Claude 4.6 and later.
    if (ALWAYS_THINKS.test(body.model) && body.messages.at(-1).role !== "user") {
      throw invalid(
        "This model does not support assistant message prefill. The conversation must end with a user message.",
      );
    }
  },

  read: ({ messages }) => ({
    prompt: textOf(messages.findLast(({ role, content }) => role === "user" && textOf(content))?.content),
    results: textOf(messages.at(-1).content)
      ? []
      : ofType(messages.at(-1), "tool_result").map(({ content }) => textOf(content)),
  }),

  reply({ text, calls, stop, usage, serial }, { body }) {
    const blocks = [];
    const mode = body.thinking?.type ?? (ALWAYS_THINKS.test(body.model) ? "adaptive" : "disabled");
    // SDK docs, "Between-Tools Thinking": that mode still gives thinking blocks around calls.
    if (mode === "between_tools" ? calls.length > 0 : mode !== "disabled") {
      // SDK docs, "Adaptive-Only Models": unless a summary is asked for, the block has no text.
      const thinking = mode === "adaptive" && body.thinking?.display !== "summarized" ? "" : "private thoughts";
      const earlier = placedBlocks(body.messages);
      const signature = [serial, digest(serial, thinking), prefixOf(body, earlier), lastThoughtIn(earlier)].join(".");
      const words = thinking ? [{ type: "thinking_delta", thinking }] : [];
      blocks.push([{ type: "thinking", thinking: "" }, ...words, { type: "signature_delta", signature }]);
    }
    if (text)
      blocks.push([
        { type: "text", text: "" },
        { type: "text_delta", text },
      ]);
    for (const [index, { name, input }] of calls.entries()) {
      const start = { type: "tool_use", id: `toolu_${serial}_${index}`, name, input: {} };
      blocks.push([start, { type: "input_json_delta", partial_json: JSON.stringify(input) }]);
    }
    const message = { id: `msg_${serial}`, type: "message", role: "assistant", model: body.model, content: [] };
    const delta = { stop_reason: stop ?? (calls.length > 0 ? "tool_use" : "end_turn"), stop_sequence: null };
    return {
      opening: [
        event("message_start", { message: { ...message, usage: { input_tokens: usage.input, output_tokens: 1 } } }),
      ],
      content: blocks.flatMap(([content_block, ...deltas], index) => [
        event("content_block_start", { index, content_block }),
        ...deltas.map((piece) => event("content_block_delta", { index, delta: piece })),
        event("content_block_stop", { index }),
      ]),
      closing: [event("message_delta", { delta, usage: { output_tokens: usage.output } }), event("message_stop")],
    };
  },
};

function checkThinkingSetting({ model, thinking, max_tokens, messages }) {
  // SDK docs, "Adaptive-Only Models".
  if (ALWAYS_THINKS.test(model) && ["enabled", "disabled"].includes(thinking?.type)) {
    throw invalid(`"thinking.type.${thinking.type}" is not supported for this model.`);
  }
  // SDK docs, "Between-Tools Thinking": it takes no other option.
  const extra = thinking?.type === "between_tools" && Object.keys(thinking).find((name) => name !== "type");
  if (extra) throw invalid(`thinking.between_tools.${extra}: Extra inputs are not permitted`);
  if (thinking?.type !== "enabled") return;
  // The API reference on `budget_tokens`, as Anthropic's own SDKs carry it: at least 1024, and below `max_tokens`.
  if (thinking.budget_tokens < 1024) {
    throw invalid("thinking.enabled.budget_tokens: Input should be greater than or equal to 1024");
  }
  if (thinking.budget_tokens >= max_tokens)
    throw invalid("`max_tokens` must be greater than `thinking.budget_tokens`.");
  // Reported: with a budget, the assistant's turn that is under way must start with its thinking.
  const start = messages.findLastIndex(({ role, content }) => role === "user" && textOf(content)) + 1;
  const first = blocksOf(messages[start]?.content)[0];
  if (first && first.type !== "thinking") {
    throw invalid(
      `messages.${start}.content.0.type: Expected \`thinking\` or \`redacted_thinking\`, but found \`${first.type}\`.`,
    );
  }
}

function checkBlocks({ system, tools = [], messages, cache_control }) {
  const placed = placedBlocks(messages);
  const blocks = [...blocksOf(system), ...placed.map(({ block }) => block)];
  // Reported.
  for (const { text } of blocks.filter(({ type }) => type === "text")) {
    if (text === "") throw invalid("messages: text content blocks must be non-empty");
    if (text.trim() === "") throw invalid("messages: text content blocks must contain non-whitespace text");
  }
  // Reported.
  for (const { block, path } of placed.filter(({ block }) => block.source?.type === "base64")) {
    const { media_type, data } = block.source;
    if (block.type === "image" && !IMAGE_STARTS[media_type]?.test(Buffer.from(data, "base64").toString("latin1"))) {
      throw invalid(`${path}.image.source.base64.data: Image does not match the provided media type ${media_type}`);
    }
  }
  // SDK docs: "Anthropic's four-breakpoint limit".
  const marks = cacheMarksOf([{ cache_control }, ...tools, ...blocks]);
  if (marks > 4) throw invalid(`A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`);
}

function checkToolPairs(messages) {
  // Reported: the ids' characters, and that none comes twice.
  const seen = new Set();
  for (const { block, path } of placedBlocks(messages).filter(({ block }) => block.type === "tool_use")) {
    if (!/^[\w-]+$/.test(block.id))
      throw invalid(`${path}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'`);
    if (seen.has(block.id)) throw invalid(`${path}: \`tool_use\` ids must be unique`);
    seen.add(block.id);
  }
  for (const [at, message] of messages.entries()) {
    const asked = ofType(messages[at - 1], "tool_use").map(({ id }) => id);
    const answered = ofType(message, "tool_result").map(({ tool_use_id }) => tool_use_id);
    // Reported.
    const stray = answered.find((id) => !asked.includes(id));
    if (stray) throw invalid(`messages.${at}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${stray}.`);
    // Reported: https://github.com/github/copilot-cli/issues/102
    const missing = asked.filter((id) => !answered.includes(id));
    if (missing.length > 0) {
      throw invalid(
        `messages.${at - 1}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${missing.join(", ")}.`,
      );
    }
    // Reported: https://github.com/apify/tester-mcp-client/issues/12
    if (
      blocksOf(message.content)
        .slice(0, asked.length)
        .some(({ type }) => type !== "tool_result")
    ) {
      throw invalid(
        `messages.${at}: Did not find ${asked.length} \`tool_result\` block(s) at the beginning of this message.`,
      );
    }
  }
}

/** SDK docs, "Thinking Binding Controls". */
function checkSignatures(body) {
  const binds =
    BINDS_THINKING.test(body.model) && body.thinking?.block_binding?.prefix_mismatch_behavior !== "drop_block";
  const placed = placedBlocks(body.messages);
  for (const [index, { block, path }] of placed.entries()) {
    if (block.type !== "thinking") continue;
    const [serial, own, prefix, previous] = String(block.signature).split(".");
    const problem = `${path}: Invalid \`signature\` in \`thinking\` block`;
    if (own !== digest(Number(serial), block.thinking)) throw invalid(problem);
    const earlier = placed.slice(0, index);
    // Reported: earlier thinking is no part of the prefix, but each block is chained to the one before it.
    const isChained = ["", previous].includes(lastThoughtIn(earlier));
    if (binds && (prefix !== prefixOf(body, earlier) || !isChained)) {
      throw invalid(`${problem}. The block is bound to a different conversation.`);
    }
  }
}

function prefixOf({ system, tools = [] }, earlier) {
  const unmarked = ({ cache_control: _, ...block }) => block;
  const said = earlier
    .filter(({ block }) => block.type !== "thinking")
    .map(({ role, block }) => [role, unmarked(block)]);
  return digest(blocksOf(system).map(unmarked), tools.map(unmarked), said);
}

const lastThoughtIn = (placed) =>
  placed.findLast(({ block }) => block.type === "thinking")?.block.signature.split(".")[0] ?? "";
