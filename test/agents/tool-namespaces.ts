import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { text } from "node:stream/consumers";

const JOINT = "_in_namespace_";

/**
 * codex puts an MCP server's tools in a namespace, which the scripted model does not know. This stands in front of it,
 * and turns them into plain functions, and its calls of them back.
 */
export async function withToolNamespaces(modelUrl: string): Promise<{ url: string; server: Server }> {
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || "{}");
    body.tools = body.tools?.flatMap((tool) =>
      tool.type === "namespace" ? tool.tools.map((each) => ({ ...each, name: tool.name + JOINT + each.name })) : tool,
    );
    const answer = await fetch(modelUrl + request.url, { method: "POST", body: JSON.stringify(body) });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "" });
    response.end((await answer.text()).replace(new RegExp(`"name":"(\\w+)${JOINT}`, "g"), '"namespace":"$1","name":"'));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${Object(server.address()).port}`, server };
}
