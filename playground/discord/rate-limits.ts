import { type ApiRequest, type ApiResponse, isInteractionPath } from "./router.ts";

// https://discord.com/developers/docs/topics/rate-limits
interface Rule {
  bucket: string;
  limit: number;
  windowMs: number;
}

const GLOBAL: Rule = { bucket: "global", limit: 50, windowMs: 1000 };
const MESSAGE_WRITES: Rule = { bucket: "message-writes", limit: 5, windowMs: 5000 };
const RENAMES: Rule = { bucket: "renames", limit: 2, windowMs: 600_000 };

interface Usage {
  remaining: number;
  resetAfter: number;
}

export interface Admission {
  headers?: Record<string, string>;
  refused?: ApiResponse;
}

export function tooManyRequests(retryAfter: number, global = false, code?: number): ApiResponse {
  return {
    status: 429,
    headers: {
      "Retry-After": String(retryAfter),
      "X-RateLimit-Scope": global ? "global" : "user",
      ...(global && { "X-RateLimit-Global": "true" }),
    },
    body: { message: "You are being rate limited.", retry_after: retryAfter, global, code },
  };
}

export class RateLimits {
  readonly #windows = new Map<string, { used: number; resetsAt: number }>();

  admit({ method, path, body }: ApiRequest): Admission {
    if (isInteractionPath(path)) return {};
    const global = this.#use(GLOBAL, "");
    if (global.remaining < 0) return { refused: tooManyRequests(global.resetAfter, true) };

    const [, channelId, messages] = /^\/channels\/(\d+)(\/messages(?:\/\d+)?)?$/.exec(path) ?? [];
    if (!channelId || method === "GET") return {};
    if (messages) {
      const usage = this.#use(MESSAGE_WRITES, channelId);
      return { headers: bucketHeaders(MESSAGE_WRITES, usage), refused: refusedIfSpent(usage) };
    }
    // No header warns of the rename limit.
    const renames = typeof body === "object" && body !== null && "name" in body;
    return renames ? { refused: refusedIfSpent(this.#use(RENAMES, channelId)) } : {};
  }

  #use({ bucket, limit, windowMs }: Rule, channelId: string): Usage {
    const now = Date.now();
    const key = `${bucket}:${channelId}`;
    const open = this.#windows.get(key);
    const window = open && open.resetsAt > now ? open : { used: 0, resetsAt: now + windowMs };
    this.#windows.set(key, window);
    return { remaining: limit - ++window.used, resetAfter: (window.resetsAt - now) / 1000 };
  }
}

function refusedIfSpent({ remaining, resetAfter }: Usage): ApiResponse | undefined {
  return remaining < 0 ? tooManyRequests(resetAfter) : undefined;
}

function bucketHeaders({ bucket, limit }: Rule, { remaining, resetAfter }: Usage): Record<string, string> {
  return {
    "X-RateLimit-Bucket": bucket,
    "X-RateLimit-Limit": String(limit),
    "X-RateLimit-Remaining": String(Math.max(0, remaining)),
    "X-RateLimit-Reset": (Date.now() / 1000 + resetAfter).toFixed(3),
    "X-RateLimit-Reset-After": resetAfter.toFixed(3),
  };
}
