import { describe, expect, test } from "vitest";
import { anthropic } from "../support/providers/anthropic.ts";
import { google } from "../support/providers/google.ts";
import { openai } from "../support/providers/openai.ts";
import { openrouter } from "../support/providers/openrouter.ts";
import { startProvider } from "../support/providers/strict-provider.ts";

const twoCalls = () => ({ calls: ["a", "b"].map((name) => ({ name, input: {} })) });
const mark = { cache_control: { type: "ephemeral" } };
const text = (words, more) => ({ type: "text", text: words, ...more });

/**
 * `converse` builds a request that the double takes, from its real reply to a first one. Each rule then breaks one
 * thing in that request, or in its headers.
 */
function refuses(format, { path, auth, converse }, rules) {
  test.each(rules)("refuses %s", async (_, change, message, status = 400) => {
    const provider = await startProvider(format, twoCalls);
    const post = (body, headers = auth(provider.key)) =>
      fetch(provider.baseUrl + path, { method: "POST", headers, body: JSON.stringify(body) });
    const body = await converse(async (first) => {
      const stream = await (await post(first)).text();
      return [...stream.matchAll(/^data: (\{.*)$/gm)].map(([, payload]) => JSON.parse(payload));
    });
    expect((await post(body)).status).toBe(200);

    const headers = auth(provider.key);
    change(body, headers);
    const response = await post(body, headers);
    expect(await response.text()).toContain(message);
    expect(response.status).toBe(status);
    expect(provider.refusals).toHaveLength(1);
  });
}

const bearer = (key) => ({ authorization: `Bearer ${key}` });
const set = Object.assign;

describe("Anthropic's double", () => {
  async function converse(ask) {
    const messages = [{ role: "user", content: [text("hi")] }];
    const body = {
      model: "claude-sonnet-5-5",
      max_tokens: 2000,
      system: "Be brief.",
      tools: [{ name: "a" }],
      messages,
    };
    async function step() {
      const events = await ask(body);
      const { signature } = events.find(({ delta }) => delta?.signature).delta;
      const [thinking, ...calls] = events.flatMap(({ content_block }) => content_block ?? []);
      const results = calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: "ok" }));
      messages.push(
        { role: "assistant", content: [{ ...thinking, signature }, ...calls] },
        { role: "user", content: results },
      );
    }
    for (let steps = 0; steps < 3; steps++) await step();
    // A cache mark is no part of what thinking is bound to.
    set(messages[0].content[0], mark);
    return body;
  }
  const add =
    (...blocks) =>
    ({ messages }) =>
      messages.at(-1).content.push(...blocks);
  const budget = (budget_tokens) => (body) =>
    set(body, { model: "claude-haiku-4-5", thinking: { type: "enabled", budget_tokens } });
  const png = { type: "image", source: { type: "base64", media_type: "image/webp", data: "iVBORw0KGgo=" } };
  const bound = "bound to a different conversation";

  refuses(anthropic, { path: "/messages", auth: (key) => ({ "x-api-key": key }), converse }, [
    ["a wrong key", (_, headers) => set(headers, { "x-api-key": "x" }), "authentication_error", 401],
    ["thinking under another system prompt", (body) => set(body, { system: "Be long." }), bound],
    ["thinking under other tools", ({ tools }) => tools.push({ name: "b" }), bound],
    ["thinking after an edited message", ({ messages }) => set(messages[0].content[0], { text: "ho" }), bound],
    ["a gap in the chain of thinking", ({ messages }) => messages[3].content.shift(), bound],
    ["edited thinking", ({ messages }) => set(messages[1].content[0], { thinking: "x" }), "Invalid `signature`"],
    ["a call with no result", ({ messages }) => messages.at(-1).content.pop(), "without `tool_result`"],
    ["a result with no call", add({ type: "tool_result", tool_use_id: "x" }), "unexpected `tool_use_id`"],
    ["text before results", ({ messages }) => messages.at(-1).content.unshift(text("x")), "at the beginning"],
    ["an id with a colon", ({ messages }) => set(messages[1].content[1], { id: "a:1" }), "should match pattern"],
    ["an id used twice", ({ messages }) => set(messages[3].content[1], messages[1].content[1]), "must be unique"],
    ["empty text", add(text("")), "must be non-empty"],
    ["blank text", add(text(" \n")), "non-whitespace"],
    ["a PNG labelled as WebP", add(png), "does not match the provided media type"],
    ["five cache marks", add(...Array(4).fill(text("x", mark))), "Found 5"],
    ["a prefill", ({ messages }) => messages.push({ role: "assistant", content: "So" }), "prefill"],
    ["thinking turned off", (body) => set(body, { thinking: { type: "disabled" } }), "not supported"],
    [
      "an option on between_tools",
      (body) => set(body, { thinking: { type: "between_tools", block_binding: {} } }),
      "Extra inputs",
    ],
    ["a small budget", budget(1023), "1024"],
    ["a budget that fills max_tokens", budget(2000), "must be greater than"],
    [
      "a turn on a budget without its thinking",
      (body) => budget(1024)(body).messages[1].content.shift(),
      "Expected `thinking`",
    ],
  ]);
});

describe("Google's double", () => {
  async function converse(ask) {
    const contents = [{ role: "user", parts: [{ text: "hi" }] }];
    const [{ candidates }] = await ask({ contents });
    const results = () => ({
      role: "user",
      parts: ["a", "b"].map((name) => ({ functionResponse: { name, response: {} } })),
    });
    const skipped = structuredClone(candidates[0].content);
    skipped.parts[0].thoughtSignature = "skip_thought_signature_validator";
    return { contents: [...contents, candidates[0].content, results(), skipped, results()] };
  }
  const declare = (schemas) => (body) => set(body, { tools: [{ functionDeclarations: [{ name: "a", ...schemas }] }] });
  const sign =
    (thoughtSignature) =>
    ({ contents }) =>
      set(contents[1].parts[0], { thoughtSignature });
  const path = "/models/gemini-3.5-flash:streamGenerateContent?alt=sse";

  refuses(google, { path, auth: (key) => ({ "x-goog-api-key": key }), converse }, [
    ["a wrong key", (_, headers) => set(headers, { "x-goog-api-key": "x" }), "API key not valid"],
    [
      "results in two messages",
      ({ contents }) => contents.push({ role: "user", parts: [contents.at(-1).parts.pop()] }),
      "number of function response parts",
    ],
    ["a call that opens the conversation", ({ contents }) => contents.shift(), "immediately after a user turn"],
    ["a call with no signature", sign(undefined), "missing a thought_signature"],
    ["a foreign signature", sign("x"), "Corrupted"],
    ["both kinds of schema", declare({ parameters: {}, parametersJsonSchema: {} }), "mutually exclusive"],
    ["a schema that is no object", declare({ parametersJsonSchema: { type: "string" } }), "OBJECT"],
    ["JSON Schema in the OpenAPI field", declare({ parameters: { $schema: "x" } }), "Unknown name"],
  ]);
});

describe("OpenAI's double", () => {
  async function converse(ask) {
    const input = [{ role: "user", content: "hi" }];
    const body = { model: "gpt-5.5", store: false, include: ["reasoning.encrypted_content"], input };
    const items = (await ask(body)).filter(({ type }) => type === "response.output_item.done").map(({ item }) => item);
    input.push(
      ...items,
      ...items.slice(1).map(({ call_id }) => ({ type: "function_call_output", call_id, output: "ok" })),
    );
    return body;
  }

  refuses(openai, { path: "/responses", auth: bearer, converse }, [
    ["a wrong key", (_, headers) => set(headers, bearer("x")), "invalid_api_key", 401],
    ["reasoning by its id alone", ({ input }) => delete input[1].encrypted_content, "not persisted", 404],
    [
      "a reference to what was not stored",
      ({ input }) => set(input[1], { type: "item_reference" }),
      "not persisted",
      404,
    ],
    ["foreign reasoning", ({ input }) => set(input[1], { encrypted_content: "x" }), "invalid_encrypted_content"],
    ["reasoning that leads to nothing", ({ input }) => input.splice(2), "required following item"],
    ["an item without its reasoning", ({ input }) => input.splice(1, 1), "required 'reasoning' item"],
    ["a call with no output", ({ input }) => input.pop(), "No tool output found"],
    ["an output with no call", ({ input }) => input.splice(2, 1), "No tool call found"],
    ["a long id", ({ input }) => set(input[2], { call_id: "x".repeat(65) }), "string too long"],
  ]);
});

describe("OpenRouter's double", () => {
  async function converse(ask) {
    const messages = [{ role: "user", content: "hi" }];
    const body = { model: "google/gemini-3.5-flash", messages };
    const deltas = (await ask(body)).map(({ choices }) => choices[0].delta);
    const [tool_calls, reasoning_details] = ["tool_calls", "reasoning_details"].map((field) =>
      deltas.flatMap((delta) => delta[field] ?? []),
    );
    messages.push(
      { role: "assistant", tool_calls, reasoning_details },
      ...tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "ok" })),
    );
    return body;
  }
  const toClaude = (at, fields) => (body) =>
    set(set(body, { model: "anthropic/claude-sonnet-5.5" }).messages[at], fields);

  refuses(openrouter, { path: "/chat/completions", auth: bearer, converse }, [
    ["a wrong key", (_, headers) => set(headers, bearer("x")), "No auth credentials", 401],
    ["Gemini's call without its details", ({ messages }) => delete messages[1].reasoning_details, "to be preserved"],
    [
      "Claude's signature without its text",
      toClaude(1, { reasoning_details: [{ signature: "x" }] }),
      "Invalid `signature`",
    ],
    ["five cache marks", toClaude(0, { content: Array(5).fill(text("x", mark)) }), "Found 5"],
    ["a call with no result", ({ messages }) => messages.pop(), "must be followed by tool messages"],
    ["a result with no call", ({ messages }) => messages.splice(1, 1), "must be a response"],
  ]);
});
