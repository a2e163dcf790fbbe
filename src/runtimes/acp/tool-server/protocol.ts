import type { Duplex } from "node:stream";
import { type CallToolResult, Server, type ServerContext } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { type Cancel, SECOND } from "../../../base/clock.ts";
import { inBackground } from "../../../base/log.ts";
import type { Json } from "../../../domain/entry.ts";
import type { ToolDefinition } from "../../../tools/definition.ts";
import type { ToolOutput } from "../../../tools/tool.ts";
import type { AcpDeps } from "../deps.ts";
import type { AgentCall } from "./agent-tools.ts";

/** Some agents time out a call after a minute without progress, and a person may take longer to approve it. */
const PROGRESS_EVERY = 20 * SECOND;
const INSTRUCTIONS =
  "You work in a Discord thread, through Bobbin. People there cannot open your files: post one with `message`. A sub-agent's result arrives as a new message, so never poll: end your turn to wait for it.";

const callInput = z.record(z.string(), z.custom<Json>()).default({});

export interface ServedTools {
  name: string;
  list(): Promise<ToolDefinition[]>;
  call(call: AgentCall): Promise<ToolOutput>;
}

/** Speaks MCP on one connection until it closes. Returns the function that tells the agent of a change in its tools. */
export function serveMcp(deps: AcpDeps, stream: Duplex, tools: ServedTools): () => Promise<void> {
  let server: Server | undefined;
  const onerror = (error: Error): void => deps.log.debug({ err: error }, "An agent broke the rules of MCP");
  const transport = new StdioServerTransport(stream, stream);
  serveStdio(
    () => {
      server = serverOf(deps, tools);
      return server;
    },
    { transport, onerror },
  );
  // The transport only pauses its stream when it gives up, as on a message that is too large.
  stream.on("pause", () => stream.destroy());
  return async () => server?.sendToolListChanged().catch(onerror);
}

/** The SDK's higher layer would check each call against a server's schema, and so run its patterns in this process. */
function serverOf(deps: AcpDeps, tools: ServedTools): Server {
  const options = { capabilities: { tools: { listChanged: true } }, instructions: INSTRUCTIONS };
  const server = new Server({ name: tools.name, version: "1" }, options);
  server.setRequestHandler("tools/list", async () => ({
    tools: (await tools.list()).map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema: { ...inputSchema, type: "object" as const },
    })),
  }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const call = { name: params.name, input: callInput.parse(params.arguments), withdrawn: context.mcpReq.signal };
    return resultOf(await tools.call(call).finally(reportProgress(deps, context)));
  });
  return server;
}

function reportProgress({ clock, log }: AcpDeps, { mcpReq }: ServerContext): Cancel {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  let cancel: Cancel | undefined;
  function next(): void {
    if (progressToken === undefined) return;
    cancel = clock.after(PROGRESS_EVERY, () => {
      if (mcpReq.signal.aborted) return;
      const params = { progressToken, progress: ++progress };
      inBackground(log, "keeping an agent waiting", mcpReq.notify({ method: "notifications/progress", params }));
      next();
    });
  }
  next();
  return () => cancel?.();
}

function resultOf({ text, images = [], failed }: ToolOutput): CallToolResult {
  const pictures = images.map(({ mediaType, base64 }) => ({
    type: "image" as const,
    mimeType: mediaType,
    data: base64,
  }));
  return { content: [{ type: "text", text }, ...pictures], isError: failed };
}
