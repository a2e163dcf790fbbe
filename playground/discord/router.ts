import type { StoredFile } from "./model.ts";

export interface ApiRequest {
  method: string;
  /** Decoded, without `/api/v10` and the query: `/channels/123/messages`. */
  path: string;
  query: Record<string, string>;
  /** The JSON body, or a multipart request's `payload_json`. */
  body?: unknown;
  files: StoredFile[];
}

export interface ApiResponse {
  status: number;
  headers?: Record<string, string>;
  /** A buffer is sent as it is, anything else as JSON. */
  body?: unknown;
}

/** Gets the values of the pattern's `:parameters` in order. Returns the JSON body, or nothing for 204. */
export type Handler = (request: ApiRequest, ...parameters: string[]) => unknown;

/** Keyed like "GET /channels/:id". */
export type Routes = Record<string, Handler>;

export type Router = (request: ApiRequest) => (() => unknown) | undefined;

export function createRouter(routes: Routes): Router {
  const table = Object.entries(routes).map(([pattern, handler]) => ({
    pattern: new RegExp(`^${pattern.replace(/:\w+/g, "([^/]+)")}$`),
    handler,
  }));
  return (request) => {
    const line = `${request.method} ${request.path}`;
    for (const { pattern, handler } of table) {
      const match = pattern.exec(line);
      if (match) return () => handler(request, ...match.slice(1));
    }
    return undefined;
  };
}

/** Interaction endpoints carry their own token, and no rate limit of the bot's applies to them. */
export function isInteractionPath(path: string): boolean {
  return path.startsWith("/interactions/") || path.startsWith("/webhooks/");
}
