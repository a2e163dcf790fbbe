import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readBody } from "node:stream/consumers";
import { z } from "zod";

const content = z
  .union([z.string(), z.array(z.looseObject({ type: z.string(), text: z.string().optional() }))])
  .nullish();
const chatRequest = z.looseObject({
  model: z.string(),
  messages: z.array(z.looseObject({ role: z.string(), content })),
  tools: z.array(z.looseObject({ function: z.looseObject({ name: z.string() }) })).optional(),
});

export interface ModelRequest {
  /** As it was sent. */
  raw: string;
  body: z.output<typeof chatRequest>;
  model: string;
  system: string;
  tools: string[];
  /** Every message but the system prompt, as text. */
  messages: { role: string; text: string }[];
  last: { role: string; text: string };
  /** The latest user message. */
  prompt: string;
  /** Aborts when the client hangs up. */
  signal: AbortSignal;
}

export interface ModelStep {
  /** An iterable is streamed piece by piece. */
  text?: string | Iterable<string> | AsyncIterable<string>;
  /** A string as `input` is sent as it is, valid JSON or not. */
  calls?: { name: string; input: object | string }[];
  usage?: { input: number; output: number; cached?: number };
  error?: { status: number; message?: string; headers?: Record<string, string> };
  /** Breaks off after the text: by closing the socket, or by ending the stream with no finish. */
  cut?: "socket" | "stream";
  finish?: string;
}

export type Script = (request: ModelRequest) => ModelStep | string | Promise<ModelStep | string>;

/** A model on loopback that speaks OpenAI's chat completions and says what its script tells it to. */
export class ScriptedModel {
  readonly baseUrl: string;
  /** A long run may empty it. */
  readonly requests: ModelRequest[] = [];
  script: Script;
  readonly #server: Server;
  #calls = 0;

  static async start(script: Script): Promise<ScriptedModel> {
    const server = createServer({ keepAliveTimeout: 600_000, noDelay: true }).listen(0, "127.0.0.1");
    await once(server, "listening");
    return new ScriptedModel(server, script);
  }

  private constructor(server: Server, script: Script) {
    this.#server = server;
    this.script = script;
    this.baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
    server.on("request", (incoming, response) => {
      this.#answer(incoming, response).catch((error: unknown) => {
        if (response.headersSent) response.destroy();
        else response.writeHead(400).end(JSON.stringify({ error: { message: `The script failed: ${error}` } }));
      });
    });
  }

  async close(): Promise<void> {
    this.#server.close();
    this.#server.closeAllConnections();
    await once(this.#server, "close");
  }

  async #answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const hungUp = new AbortController();
    response.on("close", () => hungUp.abort());
    const request = parseRequest(await readBody(incoming), hungUp.signal);
    this.requests.push(request);
    const scripted = await this.script(request);
    const {
      text = [],
      calls = [],
      usage,
      error,
      cut,
      finish,
    }: ModelStep = typeof scripted === "string" ? { text: scripted } : scripted;
    if (error) {
      const body = JSON.stringify({ error: { message: error.message ?? "scripted failure" } });
      return void response.writeHead(error.status, { "content-type": "application/json", ...error.headers }).end(body);
    }

    response.writeHead(200, { "content-type": "text/event-stream" });
    const event = (delta: object, finish_reason: string | null = null, more: object = {}): string =>
      `data: ${JSON.stringify({ id: "scripted", model: request.model, choices: [{ index: 0, delta, finish_reason }], ...more })}\n\n`;
    for await (const piece of typeof text === "string" ? [text] : text) {
      if (hungUp.signal.aborted) return;
      response.write(event({ role: "assistant", content: piece }));
    }
    if (cut === "socket") return void response.write("\n", () => response.destroy());
    if (cut === "stream") return void response.end();
    for (const [index, { name, input }] of calls.entries()) {
      const call = { name, arguments: typeof input === "string" ? input : JSON.stringify(input) };
      response.write(event({ tool_calls: [{ index, id: `call_${++this.#calls}`, type: "function", function: call }] }));
    }
    const { input = Math.ceil(request.raw.length / 4), output = 20, cached = 0 } = usage ?? {};
    const counts = {
      prompt_tokens: input,
      completion_tokens: output,
      prompt_tokens_details: { cached_tokens: cached },
    };
    response.end(
      `${event({}, finish ?? (calls.length > 0 ? "tool_calls" : "stop"), { usage: counts })}data: [DONE]\n\n`,
    );
  }
}

function parseRequest(raw: string, signal: AbortSignal): ModelRequest {
  const body = chatRequest.parse(JSON.parse(raw));
  const all = body.messages.map(({ role, content: parts }) => ({
    role,
    text: typeof parts === "string" ? parts : (parts ?? []).map(({ text }) => text ?? "").join(""),
  }));
  const messages = all.filter(({ role }) => role !== "system");
  return {
    raw,
    body,
    signal,
    messages,
    model: body.model,
    system: all.find(({ role }) => role === "system")?.text ?? "",
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    last: messages.at(-1) ?? { role: "", text: "" },
    prompt: messages.findLast(({ role }) => role === "user")?.text ?? "",
  };
}
