import { digest, event, Refused, textOf, trailing } from "./wire.ts";

// "SDK docs" are node_modules/@ai-sdk/openai/docs/03-openai.mdx.

const LONGEST_ID = 64;

const invalid = (message, { status = 400, code = null, param = "input" } = {}) =>
  new Refused(status, { error: { message, type: "invalid_request_error", param, code } });
const idsOf = (input, wanted) => input.filter(({ type }) => type === wanted).map(({ call_id }) => call_id);

export const openai = {
  id: "openai",
  variable: "OPENAI_API_KEY",
  models: ["gpt-5.5", "gpt-5.4"],
  base: "/v1",
  route: /^\/responses$/,

  check({ headers, body }, { key, memory }) {
    // SDK docs, "Provider Instance": the key goes in `Authorization`.
    if (headers.authorization !== `Bearer ${key}`) {
      throw invalid("Incorrect API key provided.", { status: 401, code: "invalid_api_key", param: null });
    }
    checkCalls(body.input);
    checkReasoning(body.input, memory);
  },

  read: ({ input }) => ({
    prompt: textOf(input.findLast(({ role }) => role === "user")?.content),
    results: trailing(input, ({ type }) => type === "function_call_output").map(({ output }) => textOf(output)),
  }),

  reply({ text, calls, usage, serial }, { body }, { memory }) {
    const thought =
      body.reasoning?.effort === "none" ? undefined : { type: "reasoning", id: `rs_${serial}`, summary: [] };
    // SDK docs, on `reasoningEncryptedContent`: it comes only on request.
    if (thought && body.include?.includes("reasoning.encrypted_content"))
      thought.encrypted_content = digest(thought.id);
    const items = [
      thought,
      text && { type: "message", id: `msg_${serial}`, role: "assistant", content: [{ type: "output_text", text }] },
      ...calls.map(({ name, input }, index) => ({
        type: "function_call",
        id: `fc_${serial}_${index}`,
        call_id: `call_${serial}_${index}`,
        name,
        arguments: JSON.stringify(input),
      })),
    ].filter(Boolean);
    for (const { id } of items) memory.set(id, { isStored: body.store !== false, thought: thought?.id });
    const response = { id: `resp_${serial}`, created_at: 1, model: body.model };
    const counts = { input_tokens: usage.input, output_tokens: usage.output };
    return {
      opening: [event("response.created", { response })],
      content: items.flatMap((item, output_index) => [
        event("response.output_item.added", { output_index, item }),
        ...(item.type === "message"
          ? [event("response.output_text.delta", { item_id: item.id, output_index, delta: text })]
          : []),
        event("response.output_item.done", { output_index, item: { ...item, status: "completed" } }),
      ]),
      closing: [event("response.completed", { response: { ...response, status: "completed", usage: counts } })],
    };
  },
};

function checkCalls(input) {
  // Reported.
  for (const [at, { call_id = "" }] of input.entries()) {
    if (call_id.length <= LONGEST_ID) continue;
    const param = `input[${at}].call_id`;
    throw invalid(
      `Invalid '${param}': string too long. Expected a string with maximum length ${LONGEST_ID}, but got a string with length ${call_id.length} instead.`,
      { code: "string_above_max_length", param },
    );
  }
  const [asked, answered] = [idsOf(input, "function_call"), idsOf(input, "function_call_output")];
  // Reported.
  const missing = asked.find((id) => !answered.includes(id));
  if (missing) throw invalid(`No tool output found for function call ${missing}.`);
  // Reported: https://github.com/smallmain/vscode-unify-chat-provider/pull/117
  const stray = answered.find((id) => !asked.includes(id));
  if (stray) throw invalid(`No tool call found for function call output with call_id ${stray}.`);
}

function checkReasoning(input, memory) {
  for (const [at, { type = "message", id, encrypted_content }] of input.entries()) {
    const { isStored, thought } = memory.get(id) ?? {};
    // Reported: https://github.com/vercel/ai/issues/7543, and with its status, https://github.com/openai/openai-agents-python/issues/919
    if (!isStored && (type === "item_reference" || (type === "reasoning" && !encrypted_content))) {
      throw invalid(`Item with id '${id}' not found. Items are not persisted when \`store\` is set to false.`, {
        status: 404,
      });
    }
    // Reported, as are the two below.
    if (encrypted_content && encrypted_content !== digest(id)) {
      throw invalid(`The encrypted content for item ${id} could not be verified.`, {
        code: "invalid_encrypted_content",
      });
    }
    if (type === "reasoning" && (input[at + 1]?.role ?? input[at + 1]?.type ?? "user") === "user") {
      throw invalid(`Item '${id}' of type 'reasoning' was provided without its required following item.`);
    }
    if (thought && !input.some((item) => item.id === thought)) {
      throw invalid(`Item '${id}' of type '${type}' was provided without its required 'reasoning' item: '${thought}'.`);
    }
  }
}
