import type { Readable, Writable } from "node:stream";
import { ReadableStream, WritableStream } from "node:stream/web";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import { messagesOf, type ReadingHooks } from "../../workspace/processes/json-rpc-lines.ts";

/**
 * JSON-RPC, a message a line. The SDK's `ndJsonStream` reads without limit however slow its reader is, and answers each
 * junk line with an error, which stalls it once an agent has stopped reading.
 */
export function wire(input: Writable, output: Readable, hooks: ReadingHooks): Stream {
  const messages = messagesOf<AnyMessage>(output, "ACP", hooks);
  return {
    readable: new ReadableStream<AnyMessage>({
      async pull(controller) {
        const next = await messages.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    }),
    writable: new WritableStream<AnyMessage>({
      // A failed write means that the agent is ending. The reader detects that, after the agent's last output.
      write: (message) => new Promise((resolve) => input.write(`${JSON.stringify(message)}\n`, () => resolve())),
    }),
  };
}
