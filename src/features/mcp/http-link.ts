import { setTimeout as pause } from "node:timers/promises";
import { SdkHttpError, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { messageOf } from "../../base/errors.ts";
import { megabytes, quote } from "../../base/text.ts";
import type { McpServerConfig } from "../../config/mcp.ts";
import type { Link, OnBroken } from "./link.ts";

const LARGEST_ANSWER = 32 * 2 ** 20;

export function httpLink({ type, url = "", headers }: McpServerConfig, onBroken: OnBroken): Link {
  const address = new URL(url);
  let refusedWith: number | undefined;

  const limitedFetch = async (target: string | URL, init?: RequestInit): Promise<Response> => {
    const response = await fetch(target, init);
    if (response.status === 401 || response.status === 403) refusedWith = response.status;
    return response.body ? new Response(response.body.pipeThrough(limit(onBroken)), response) : response;
  };
  const options = { requestInit: { headers }, fetch: limitedFetch };
  const transport =
    type === "sse" ? new SSEClientTransport(address, options) : new StreamableHTTPClientTransport(address, options);

  return {
    transport,
    explain(error) {
      if (refusedWith) return `refused Bobbin (HTTP ${refusedWith}). Put a valid token in its \`headers\`.`;
      if (error instanceof SdkHttpError) return `answered HTTP ${error.status}. Check its \`url\` and \`type\`.`;
      const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
      return `cannot be reached at ${quote(address.host)}: ${quote(cause)}. Check that it runs, and its \`url\`.`;
    },
    close: () => transport.close(),
  };
}

/** Passes a body on with pauses, so that a flood leaves time for other work, and only up to a size. */
function limit(onBroken: OnBroken): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    async transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > LARGEST_ANSWER) return onBroken(`sent more than ${megabytes(LARGEST_ANSWER)} in one answer.`);
      controller.enqueue(chunk);
      await pause(1);
    },
  });
}
