import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { codeOf, messageOf, Refusal } from "../../src/base/errors.ts";
import { actionSchema } from "./actions.ts";
import { loadAssets } from "./assets.ts";
import type { Update } from "./protocol.ts";
import type { Visitor } from "./visitor.ts";

const LOOPBACK = "127.0.0.1";
const MOST_BODY_MB = 32;
/** One request of the bot makes several changes, which go to the page together. */
const BATCH_MS = 25;

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

/** Serves the page on loopback. Whoever has `link` can run commands on this machine. */
export class PageServer {
  /** The token is in the fragment, which a browser sends nowhere. A cookie would reach every port of this host. */
  readonly link: string;

  readonly #token = randomBytes(24).toString("base64url");
  readonly #assets = loadAssets();
  readonly #server: Server;
  readonly #visitors: Visitor[];
  readonly #hosts: string[];

  static async start(visitors: Visitor[], port: number): Promise<PageServer> {
    const server = createServer({ noDelay: true }).listen(port, LOOPBACK);
    await once(server, "listening").catch((cause: unknown) => {
      const problem = codeOf(cause) === "EADDRINUSE" ? "is in use" : `cannot be opened (${codeOf(cause)})`;
      throw new Refusal(`Port ${port} ${problem}. Choose another with --port, or leave that out for any free one.`);
    });
    return new PageServer(server, visitors);
  }

  private constructor(server: Server, visitors: Visitor[]) {
    const { port } = server.address() as AddressInfo;
    this.#server = server;
    this.#visitors = visitors;
    this.#hosts = [LOOPBACK, "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
    this.link = `http://${LOOPBACK}:${port}/#${this.#token}`;
    server.on("request", (request, response) => {
      for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
      this.#serve(request, response).catch((error: unknown) => {
        refuse(response, 400, error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error));
      });
    });
  }

  async close(): Promise<void> {
    this.#server.close();
    this.#server.closeAllConnections();
    await once(this.#server, "close");
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host = "", origin, authorization = "" } = request.headers;
    // The host check stops DNS rebinding, where another site's name is made to point here.
    if (!this.#hosts.includes(host) || (origin !== undefined && origin !== `http://${host}`)) {
      return refuse(response, 403, "The demo answers only its own page. Open the link that it printed.");
    }
    const [path = ""] = (request.url ?? "").split("?");
    const asset = request.method === "GET" && this.#assets.get(path);
    if (asset) return send(response, asset.type, asset.body);
    if (!this.#isAuthorised(authorization)) {
      return refuse(response, 401, "This address lacks the demo's token. Open the whole link from your terminal.");
    }

    const name = request.headers["demo-person"];
    const visitor = this.#visitors.find(({ person }) => !name || person.name === name);
    if (!visitor) return refuse(response, 404, "The demo has no such person. Open its link in a new tab.");

    const route = `${request.method} ${path}`;
    if (route === "GET /api/updates") return this.#streamUpdates(visitor, response);
    if (route === "POST /api/actions") return this.#act(visitor, request, response);
    const [, channelId = "", messageId = "", fileId = ""] = /^GET \/api\/files\/(\d+)\/(\d+)\/(\d+)$/.exec(route) ?? [];
    const file = visitor.file(channelId, messageId, fileId);
    if (file) return send(response, "application/octet-stream", file);
    refuse(response, 404, "There is nothing at this address.");
  }

  #isAuthorised(header: string): boolean {
    const [given, wanted] = [Buffer.from(header), Buffer.from(`Bearer ${this.#token}`)];
    return given.length === wanted.length && timingSafeEqual(given, wanted);
  }

  async #act(visitor: Visitor, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (Number(request.headers["content-length"] ?? Number.POSITIVE_INFINITY) > MOST_BODY_MB * 2 ** 20) {
      return refuse(response, 413, `The demo takes up to ${MOST_BODY_MB} MB at once. Send fewer or smaller files.`);
    }
    const outcome = await visitor.act(actionSchema.parse(await json(request)));
    send(response, "application/json", JSON.stringify(outcome));
  }

  #streamUpdates(visitor: Visitor, response: ServerResponse): void {
    const changed = new Set(visitor.channelIds());
    let timer: NodeJS.Timeout | undefined;

    function flush(welcome?: Update["welcome"]): void {
      const update: Update = { welcome, channels: [...changed].flatMap((id) => visitor.channel(id) ?? []) };
      changed.clear();
      response.write(`${JSON.stringify(update)}\n`);
    }

    function onChange(channelId: string): void {
      if (changed.size === 0) timer = setTimeout(flush, BATCH_MS);
      changed.add(channelId);
    }

    response.writeHead(200, { "content-type": "application/x-ndjson" });
    flush(visitor.welcome());
    visitor.changes.on("change", onChange);
    response.on("close", () => {
      clearTimeout(timer);
      visitor.changes.off("change", onChange);
    });
  }
}

function send(response: ServerResponse, type: string, body: Buffer | string): void {
  response.writeHead(200, { "content-type": type }).end(body);
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(reason);
}
