import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { scripted, startWithServers } from "./fixture.ts";
import { newestServer } from "./newest-server.mjs";

async function serveOverHttp() {
  const handler = createMcpHandler(newestServer, { legacy: "reject" });
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const body = (await text(request)) || undefined;
    const answer = await handler.fetch(new Request(`http://${headers.host}${request.url}`, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    Readable.from(answer.body ?? []).pipe(response);
  });
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

test("servers of only the 2026-07-28 revision connect, and so does an older one that ignores what it does not know", async () => {
  const url = await serveOverHttp();
  const { use } = await startWithServers((bot) => ({
    local: { command: process.execPath, args: [join(import.meta.dirname, "newest-server.mjs")], trustReadOnly: true },
    remote: { type: "http", url, trustReadOnly: true },
    older: scripted(bot, "--tools=1"),
  }));
  expect(await use("mcp__local__greet")).toContain("hello from 2026");
  expect(await use("mcp__remote__greet")).toContain("hello from 2026");
  expect(await use("mcp__older__job_0")).toContain("job_0 got");
});
