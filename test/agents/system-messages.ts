import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { text } from "node:stream/consumers";

/**
 * claude names its plan's file in a system message amid the conversation, which the scripted model drops. This stands
 * in front of it, and turns such messages into the user's.
 */
export async function withSystemMessages(modelUrl: string): Promise<{ url: string; server: Server }> {
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || "{}");
    body.messages = body.messages?.map((each) => (each.role === "system" ? { ...each, role: "user" } : each));
    const answer = await fetch(modelUrl + request.url, { method: "POST", body: JSON.stringify(body) });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "" });
    response.end(await answer.text());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${Object(server.address()).port}`, server };
}
