import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

/** An npm registry on loopback that serves the recording. With `isRecording` it first adds what is missing. */
export async function serveRegistry({ isRecording = false } = {}): Promise<{ url: string; close(): void }> {
  const { BOBBIN_RECORDING: folder = "", BOBBIN_REGISTRY: registry = "" } = process.env;
  const upstream = registry.replace(/\/?$/, "/");
  mkdirSync(folder, { recursive: true });

  const server = createServer(async (request, response) => {
    const path = (request.url ?? "/").slice(1);
    const file = join(folder, `_${encodeURIComponent(path)}`);
    if (isRecording && !existsSync(file)) {
      const answer = await fetch(upstream + path);
      if (!answer.ok) return void response.writeHead(answer.status).end();
      writeFileSync(file, Buffer.from(await answer.arrayBuffer()));
    }
    if (!existsSync(file)) response.writeHead(404).end();
    else if (path.endsWith(".tgz")) response.end(readFileSync(file));
    else
      response.setHeader("content-type", "application/json").end(readFileSync(file, "utf8").replaceAll(upstream, url));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { url, close: () => server.close().closeAllConnections() };
}
