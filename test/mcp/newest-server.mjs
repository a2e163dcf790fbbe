// An MCP server that speaks only the 2026-07-28 revision. Run as a program, it serves stdio.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

export function newestServer() {
  const server = new McpServer({ name: "newest", version: "1" });
  server.registerTool("greet", { annotations: { readOnlyHint: true } }, () => ({
    content: [{ type: "text", text: "hello from 2026" }],
  }));
  return server;
}

if (process.argv[1] === import.meta.filename) serveStdio(newestServer, { legacy: "reject" });
