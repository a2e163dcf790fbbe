import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { Refused, tokensOf } from "./wire.ts";

/**
 * A provider on loopback that refuses what the real one refuses, and else says what its script tells it to. Each rule
 * has its source beside it in the file of its `format`. "Reported" marks one that was found only in users' reports.
 * Where a source gives a rule but not its error, the wording is ours.
 *
 * The script gets `{ model, prompt, results, body }`, where `results` are the tool results that end the request. It
 * gives a text, or a step with any of:
 * - `text`, `calls` (`{ name, input }`), `stop` (the provider's own word), `usage` (`{ input, output, cost }`)
 * - `pings`: an async iterable; the reply waits for its end, and one keep-alive is sent for each item
 * - `cut`: the stream closes cleanly after the text, without its last events
 * - `error`: `{ status, body }`, sent in place of a reply
 */
export async function startProvider(format, script) {
  const server = createServer({ keepAliveTimeout: 600_000, noDelay: true }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const provider = {
    baseUrl: `http://127.0.0.1:${server.address().port}${format.base}`,
    key: `${format.id}-key-for-the-test`,
    /** Those that passed the rules. */
    requests: [],
    refusals: [],
    /** What the service remembers of its own replies. */
    memory: new Map(),
  };
  const faults = [];
  server.on("request", (incoming, response) => {
    answer(format, provider, script, incoming, response).catch((error) => {
      if (error instanceof Refused) {
        provider.refusals.push(error.message);
        return sendError(response, error);
      }
      if (!incoming.errored) faults.push(error);
      response.destroy();
    });
  });
  onTestFinished(async () => {
    server.close();
    server.closeAllConnections();
    await once(server, "close");
    if (faults.length > 0) throw faults[0];
  });
  return provider;
}

async function answer(format, provider, script, incoming, response) {
  const { headers, method, url } = incoming;
  const body = await json(incoming);
  const route = method === "POST" && url.startsWith(format.base) && format.route.exec(url.slice(format.base.length));
  if (!route) throw new Refused(404, { error: { message: `No route for ${method} ${url}` } });
  const sent = { headers, body, model: route.groups?.model ?? body.model };
  format.check(sent, provider);
  const request = { ...sent, ...format.read(body) };
  const serial = provider.requests.push(request);

  const scripted = await script(request);
  const step = typeof scripted === "string" ? { text: scripted } : scripted;
  if (step.error) return sendError(response, step.error);
  const usage = { input: tokensOf(body), output: 20, ...step.usage };
  const { opening, content, closing } = format.reply({ calls: [], ...step, usage, serial }, request, provider);
  response.writeHead(200, { "content-type": "text/event-stream" }).write(opening.join(""));
  for await (const _ of step.pings ?? []) response.write(format.ping);
  response.end([...content, ...(step.cut ? [] : closing)].join(""));
}

function sendError(response, { status, body }) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
