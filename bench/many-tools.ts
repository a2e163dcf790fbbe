import { fileURLToPath } from "node:url";
import type { Row } from "./row.ts";
import { Stage } from "./stage.ts";

const SERVER = fileURLToPath(new URL("../../test/support/scripted-mcp-server.mjs", import.meta.url));

export async function requestWithManyTools(): Promise<Row[]> {
  const stage = await Stage.open();
  try {
    stage.configure(
      {},
      [],
      {},
      { mcp: { servers: { shop: { command: process.execPath, args: [SERVER, "--tools=200"] } } } },
    );
    await stage.launch("bobbin");
    await stage.spawn();
    const [request] = stage.model.requests;
    if (!request?.tools.includes("tool_search")) throw new Error("The server's tools did not arrive.");
    return [
      {
        measure: "Model request for one word, with 200 MCP tools",
        value: Buffer.byteLength(request.raw) / 1000,
        unit: "KB",
        limit: 15,
      },
    ];
  } finally {
    await stage.close();
  }
}
