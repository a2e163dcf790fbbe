import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import type { Logger } from "../../../base/log.ts";
import { replaceFile } from "../../../workspace/files/files.ts";

const LOOPBACK = "127.0.0.1";
/** An agent may connect once more for each of its own sub-agents. */
const MOST_CONNECTIONS = 32;

/** Where one agent process reaches Bobbin. */
export interface Endpoint {
  /** As the sandbox's list of hosts has it. */
  host: string;
  /** A script for Node that joins its input and output to the endpoint. */
  bridge: string;
  close(): Promise<void>;
}

/**
 * Stdio is the one MCP transport that ACP demands of every agent, and a port is the one way out of the sandbox. The
 * credential lies in the bridge's file, since agents put a server's arguments and variables on their command lines.
 */
export async function openEndpoint(folder: string, log: Logger, serve: (stream: Duplex) => void): Promise<Endpoint> {
  const credential = Buffer.from(randomBytes(32).toString("hex"));
  const sockets = new Set<Duplex>();
  const server = createServer((_, response) => response.writeHead(404, { connection: "close" }).end());
  server.maxConnections = MOST_CONNECTIONS;
  server.on("connection", (socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
    socket.on("error", (error) => log.debug({ err: error }, "An agent's MCP connection broke"));
  });
  server.on("connect", ({ headers }, socket) => {
    const shown = Buffer.from(headers.authorization ?? "");
    if (shown.length !== credential.length || !timingSafeEqual(shown, credential)) return void socket.destroy();
    socket.once("end", () => socket.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
    serve(socket);
  });

  await mkdir(folder, { recursive: true, mode: 0o700 });
  await once(server.listen(0, LOOPBACK).unref(), "listening");
  const port = Number(Object(server.address()).port);
  const bridge = join(folder, "bobbin-mcp.cjs");
  async function close(): Promise<void> {
    server.close();
    for (const socket of sockets) socket.destroy();
    await rm(bridge, { force: true });
  }
  await replaceFile(bridge, bridgeScript(port, credential.toString()), 0o600).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return { host: `${LOOPBACK}:${port}`, bridge, close };
}

function bridgeScript(port: number, authorization: string): string {
  const request = { host: LOOPBACK, port, method: "CONNECT", path: "mcp", headers: { authorization }, agent: false };
  return `function fail(error) {
  console.error("Bobbin no longer serves this session: " + error.message);
  process.exit(1);
}
require("node:http").request(${JSON.stringify(request)}).on("error", fail).on("connect", (_, socket) => {
  socket.on("error", fail).on("close", () => process.stdin.destroy());
  process.stdin.pipe(socket).pipe(process.stdout);
}).end();
`;
}
