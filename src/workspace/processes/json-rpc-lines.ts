import type { Readable } from "node:stream";
import { megabytes, quote } from "../../base/text.ts";
import { Pace } from "./pace.ts";

const LONGEST_LINE = 32 * 2 ** 20;
const MOST_JUNK_LINES = 10_000;
const NEWLINE = 0x0a;

/** A child's output cannot be read any further. The message follows the child's name. */
export class MalformedOutput extends Error {
  override readonly name = "MalformedOutput";
}

export interface ReadingHooks {
  onJunk(line: string): void;
  /** Settles when there is room for another message. */
  ready?(): Promise<void>;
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
      if (size > LONGEST_LINE) throw new MalformedOutput(`wrote a line of more than ${megabytes(LONGEST_LINE)}`);
      if (newline < 0) continue;
      const line = Buffer.concat(pieces).toString();
      pieces = [];
      size = 0;
      yield line;
    }
  }
  yield Buffer.concat(pieces).toString();
}

function parse<Message>(line: string): Message | undefined {
  if (!line.startsWith("{")) return undefined;
  try {
    const message = JSON.parse(line);
    return message.jsonrpc === "2.0" ? message : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** The JSON-RPC messages that a child writes, one to a line. The protocol's SDK checks their shape. */
export async function* messagesOf<Message>(
  output: Readable,
  protocol: string,
  hooks: ReadingHooks,
): AsyncGenerator<Message> {
  const pace = new Pace();
  let junkInARow = 0;
  for await (const padded of linesOf(output)) {
    const began = performance.now();
    const line = padded.trim();
    const message = parse<Message>(line);
    if (message) {
      junkInARow = 0;
      yield message;
      await hooks.ready?.();
    } else if (++junkInARow > MOST_JUNK_LINES) {
      throw new MalformedOutput(`kept writing output that is not ${protocol}, such as ${quote(line, 100)}`);
    } else if (line) hooks.onJunk(line);
    await pace.spend(performance.now() - began);
  }
}
