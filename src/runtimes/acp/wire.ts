import type { Readable, Writable } from "node:stream";
import { ReadableStream, WritableStream } from "node:stream/web";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import { megabytes, quote } from "../../base/text.ts";
import { Pace } from "./pace.ts";

const LONGEST_LINE = 32 * 2 ** 20;
const MOST_JUNK_LINES = 10_000;
const NEWLINE = 0x0a;

/** The agent's output cannot be read any further. The message follows the agent's name. */
export class Garbled extends Error {
  override readonly name = "Garbled";
}

export interface WireHooks {
  onJunk(line: string): void;
  /** Settles when there is room for another message. */
  ready(): Promise<void>;
}

async function* linesOf(output: Readable): AsyncGenerator<string> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const chunk of output as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      pieces.push(chunk.subarray(start, end));
      size += end - start;
      start = end;
      if (size > LONGEST_LINE) throw new Garbled(`wrote a line of more than ${megabytes(LONGEST_LINE)}`);
      if (newline < 0) continue;
      const line = Buffer.concat(pieces).toString();
      pieces = [];
      size = 0;
      yield line;
    }
  }
  yield Buffer.concat(pieces).toString();
}

function parse(line: string): AnyMessage | undefined {
  if (!line.startsWith("{")) return undefined;
  try {
    const message = JSON.parse(line);
    return message.jsonrpc === "2.0" ? message : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

async function* messagesOf(output: Readable, hooks: WireHooks): AsyncGenerator<AnyMessage> {
  const pace = new Pace();
  let junkInARow = 0;
  for await (const padded of linesOf(output)) {
    const began = performance.now();
    const line = padded.trim();
    const message = parse(line);
    if (message) {
      junkInARow = 0;
      yield message;
      await hooks.ready();
    } else if (++junkInARow > MOST_JUNK_LINES) {
      throw new Garbled(`kept writing output that is not ACP, such as ${quote(line, 100)}`);
    } else if (line) hooks.onJunk(line);
    await pace.spend(performance.now() - began);
  }
}

/**
 * JSON-RPC, a message a line. The SDK's `ndJsonStream` reads without limit however slow its reader is, and answers each
 * junk line with an error, which stalls it once an agent has stopped reading.
 */
export function wire(input: Writable, output: Readable, hooks: WireHooks): Stream {
  const messages = messagesOf(output, hooks);
  return {
    readable: new ReadableStream<AnyMessage>({
      async pull(controller) {
        const next = await messages.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    }),
    writable: new WritableStream<AnyMessage>({
      // A failed write means that the agent is ending. The reader finds that out, after the agent's last words.
      write: (message) => new Promise((resolve) => input.write(`${JSON.stringify(message)}\n`, () => resolve())),
    }),
  };
}
