import { stripVTControlCharacters } from "node:util";
import type { z } from "zod";
import { type Clock, MINUTE, SECOND } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { messageOf } from "../../base/errors.ts";
import { count, quote } from "../../base/text.ts";
import { sleep, withTimeout } from "../../base/waiting.ts";
import { complaintIn, ForgeError, rateLimitIn, refusalFor } from "./errors.ts";

const TIMEOUT = 30 * SECOND;
const LOG_TIMEOUT = 2 * MINUTE;
const LOG_BYTES_KEPT = 64 * 1024;
const MOST_PAGES = 100;
const MOST_CACHED = 1000;

export interface Connection {
  /** The API's address, with no slash at its end. */
  url: string;
  repo: string;
  token: string;
  clock: Clock;
  signal?: AbortSignal;
}

interface Call {
  method?: string;
  body?: object;
  etag?: string;
  timeout?: number;
}

/** One repository's REST API. `doing` is what a request is for, as its error says it: "read the checks". */
export class RepositoryApi {
  readonly repo: string;
  readonly #connection: Connection;
  readonly #host: string;
  /** By path, the least recently used first. An answer of 304 costs nothing of the rate limit. */
  readonly #cache = new Map<string, { etag: string; value: unknown }>();
  #limitedUntil = 0;

  constructor(connection: Connection) {
    this.repo = connection.repo;
    this.#connection = connection;
    this.#host = quote(new URL(connection.url).host);
  }

  async get<T>(doing: string, path: string, schema: z.ZodType<T, T>): Promise<T> {
    const cached = this.#cache.get(path);
    const answer = await this.#request(doing, path, { etag: cached?.etag }, async (response) => {
      if (cached && response.status === 304) return cached;
      return { etag: response.headers.get("etag"), value: await response.text().then(parseJson) };
    });
    const value = this.#parse(schema, answer.value);
    this.#cache.delete(path);
    if (answer.etag) this.#cache.set(path, { etag: answer.etag, value });
    const [oldest] = this.#cache.keys();
    if (oldest !== undefined && this.#cache.size > MOST_CACHED) this.#cache.delete(oldest);
    return value;
  }

  send<T>(doing: string, method: string, path: string, body: object, schema: z.ZodType<T>): Promise<T> {
    return this.#request(doing, path, { method, body }, async (response) =>
      this.#parse(schema, parseJson(await response.text())),
    );
  }

  /** The end of a log of any size. Only that much of it is ever in memory. */
  readEnd(doing: string, path: string): Promise<string> {
    return this.#request(doing, path, { timeout: LOG_TIMEOUT }, async ({ body }) => {
      let end = Buffer.alloc(0);
      for await (const chunk of body ?? []) end = Buffer.concat([end, chunk]).subarray(-LOG_BYTES_KEPT);
      return stripVTControlCharacters(end.toString()).replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
    });
  }

  pause(ms: number): Promise<void> {
    const { clock, signal = new AbortController().signal } = this.#connection;
    return sleep(clock, ms, signal);
  }

  #parse<T>(schema: z.ZodType<T>, value: unknown): T {
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    // Gitea gives half-empty answers while it deletes a repository.
    const message = `${this.#host} does not answer as a forge does. Check \`forge.kind\` and \`forge.apiUrl\`.`;
    throw new ForgeError(message, { mayPass: true });
  }

  async #request<T>(doing: string, path: string, call: Call, read: (response: Response) => Promise<T>): Promise<T> {
    const { url, repo, token, clock, signal } = this.#connection;
    const { method, body, etag, timeout = TIMEOUT } = call;
    if (clock.monotonic() < this.#limitedUntil) throw this.#limited();
    try {
      // A log lies on another host, and `fetch` takes the token off when it is sent there.
      const response = await fetch(`${url}/repos/${repo}${path}`, {
        method,
        body: body && JSON.stringify(body),
        headers: {
          accept: "application/json",
          authorization: `Bearer ${token}`,
          "user-agent": "bobbin",
          ...(body && { "content-type": "application/json" }),
          ...(etag && { "if-none-match": etag }),
        },
        signal: withTimeout(timeout, signal),
      });
      if (response.ok || response.status === 304) return await read(response);
      const said = await complaintIn(response);
      const limit = rateLimitIn(response, said);
      if (limit === undefined) throw refusalFor({ host: this.#host, repo, doing }, response.status, said);
      this.#limitedUntil = clock.monotonic() + limit;
      throw this.#limited();
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof ForgeError) throw error;
      const cause = quote(messageOf((error instanceof Error && error.cause) || error), 100);
      const message = `${this.#host} does not answer: ${cause}. Wait until it is back, or check \`forge.apiUrl\`.`;
      throw new ForgeError(message, { mayPass: true });
    }
  }

  #limited(): ForgeError {
    const wait = formatDuration(this.#limitedUntil - this.#connection.clock.monotonic());
    return new ForgeError(`The token has reached the rate limit of ${this.#host}. Wait ${wait}.`, { mayPass: true });
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Whether text will do is for the schema to say.
    return text;
  }
}

/**
 * Reads until a page has fewer than `full` items. It goes by numbers: Gitea leaves `Link` off some lists, and a full
 * last page keeps its ETag when another follows it.
 */
export async function allPages<T>(full: number, read: (page: number) => Promise<T[]>): Promise<T[]> {
  const all: T[] = [];
  for (let page = 1; page <= MOST_PAGES; page++) {
    const items = await read(page);
    all.push(...items);
    if (items.length < full) return all;
  }
  throw new ForgeError(`The pull request has over ${count(all.length, "comment")} or checks. Follow it on the forge.`);
}
