import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import { buffer } from "node:stream/consumers";
import { ApiError, refusal } from "./errors.ts";
import { RateLimits, tooManyRequests } from "./rate-limits.ts";
import { parseBody } from "./request-body.ts";
import {
  type ApiRequest,
  type ApiResponse,
  createRouter,
  isInteractionPath,
  type Router,
  type Routes,
} from "./router.ts";
import type { World } from "./world.ts";

export type Fault =
  /** Not applied. `retryAfter` is in seconds. */
  | { status: number; code?: number; retryAfter?: number }
  /** Not applied: the edge answers 403 with a page of HTML, and no code. */
  | "blocked-at-edge"
  /** Not applied, and the socket is closed. */
  | "drop"
  /** Applied, and then the socket is closed. */
  | "lose-response";

export type Interceptor = (request: ApiRequest) => Fault | undefined | Promise<Fault | undefined>;

export interface LoggedRequest extends Omit<ApiRequest, "files"> {
  /** 0 when the socket was closed instead. */
  status: number;
  /** When it arrived, in epoch milliseconds. */
  at: number;
}

const API_PREFIX = "/api/v10";
const EDGE_BLOCK: ApiResponse = {
  status: 403,
  headers: { "Content-Type": "text/html" },
  body: Buffer.from("<!DOCTYPE html><title>Access denied</title>"),
};

/** Takes a request through faults, authentication and rate limits to its route. */
export class RestApi {
  readonly log: LoggedRequest[] = [];
  readonly interceptors = new Set<Interceptor>();

  readonly #world: World;
  readonly #router: Router;
  readonly #rateLimits: RateLimits | undefined;

  constructor(world: World, routes: Routes) {
    this.#world = world;
    this.#router = createRouter(routes);
    this.#rateLimits = world.options.rateLimits ? new RateLimits() : undefined;
  }

  async serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const at = Date.now();
    const url = new URL(incoming.url ?? "/", this.#world.origin);
    const isApi = url.pathname.startsWith(`${API_PREFIX}/`);
    const request: ApiRequest = {
      method: incoming.method ?? "GET",
      path: isApi ? url.pathname.slice(API_PREFIX.length) : url.pathname,
      query: Object.fromEntries(url.searchParams),
      files: [],
    };
    let fault: Fault | undefined;
    let response: ApiResponse | undefined;
    try {
      request.path = decodeURIComponent(request.path);
      Object.assign(request, await parseBody(await buffer(incoming), incoming.headers["content-type"]));
      fault = await this.#faultFor(request);
      if (typeof fault === "object") response = faultResponse(fault);
      else if (fault === "blocked-at-edge") response = EDGE_BLOCK;
      else if (fault !== "drop") response = isApi ? this.#call(request, incoming) : this.#download(request);
    } catch (error) {
      // An incomplete request means that the client died while sending, and nobody is left to answer.
      if (incoming.complete) response = errorResponse(error);
    }
    if (fault === "lose-response") response = undefined;
    if (response) send(outgoing, response);
    else outgoing.destroy();

    const { files, ...logged } = request;
    const entry = { ...logged, status: response?.status ?? 0, at };
    this.log.push(entry);
    this.#world.events.emit("request", entry);
  }

  async #faultFor(request: ApiRequest): Promise<Fault | undefined> {
    for (const interceptor of [...this.interceptors]) {
      const fault = await interceptor(request);
      if (fault) return fault;
    }
    return undefined;
  }

  #call(request: ApiRequest, { headers: { authorization } }: IncomingMessage): ApiResponse {
    const route = this.#router(request);
    if (!route) throw refusal("notFound");
    if (!isInteractionPath(request.path) && authorization !== `Bot ${this.#world.token}`) throw refusal("unauthorized");
    const { headers, refused } = this.#rateLimits?.admit(request) ?? {};
    if (refused) return { ...refused, headers: { ...headers, ...refused.headers } };
    try {
      const body = route();
      return { status: body === undefined ? 204 : 200, headers, body };
    } catch (error) {
      return { ...errorResponse(error), headers };
    }
  }

  #download({ path }: ApiRequest): ApiResponse {
    const [, id = ""] = /^\/attachments\/\d+\/(\d+)/.exec(path) ?? [];
    const file = this.#world.downloads.get(id);
    if (!file) throw refusal("notFound");
    return { status: 200, headers: { "Content-Type": file.contentType }, body: file.data };
  }
}

function faultResponse({ status, code, retryAfter = 1 }: Exclude<Fault, string>): ApiResponse {
  if (status === 429) return tooManyRequests(retryAfter, false, code);
  return { status, body: { code: code ?? 0, message: `${status}: ${STATUS_CODES[status]}` } };
}

function errorResponse(error: unknown): ApiResponse {
  if (error instanceof ApiError) {
    return { status: error.status, body: { code: error.code, message: error.message, errors: error.errors } };
  }
  console.error("The Discord stand-in failed:", error);
  return faultResponse({ status: 500 });
}

function send(outgoing: ServerResponse, { status, headers, body }: ApiResponse): void {
  if (body === undefined) {
    outgoing.writeHead(status, headers).end();
    return;
  }
  const bytes = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
  outgoing.writeHead(status, { "Content-Type": "application/json", "Content-Length": bytes.length, ...headers });
  outgoing.end(bytes);
}
