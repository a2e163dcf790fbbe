import type { Clock } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";

const HEARD = "heard";

/**
 * Tells a request's signal each time that bytes arrive, since the SDKs drop the pings and comments that show a model
 * to be thinking. One client serves many requests, and the signal is all that it passes on of each.
 */
export const watchedFetch: typeof fetch = async (input, init) => {
  const response = await fetch(input, init);
  if (!response.ok || !response.body) return response;
  const reader = response.body.getReader();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await reader.read();
      if (done) return controller.close();
      init?.signal?.dispatchEvent(new Event(HEARD));
      controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
  return new Response(body, response);
};

export interface SilenceWatch {
  /** For a request through `watchedFetch`. Aborts with `stopped`, or after too long a silence. */
  signal: AbortSignal;
  /** Drops what is left of the request. */
  abort(): void;
  stop(): void;
}

export function watchForSilence(clock: Clock, limit: number, stopped: AbortSignal): SilenceWatch {
  const request = new AbortController();
  const abort = (): void => request.abort(stopped.reason);
  stopped.addEventListener("abort", abort);
  let heardAt = clock.monotonic();
  request.signal.addEventListener(HEARD, () => {
    heardAt = clock.monotonic();
  });
  const check = (): void => {
    const left = heardAt + limit - clock.monotonic();
    if (left > 0) cancel = clock.after(left, check);
    else request.abort(new Error(`it sent nothing for ${formatDuration(limit)}`));
  };
  let cancel = clock.after(limit, check);
  return {
    signal: request.signal,
    abort,
    stop() {
      cancel();
      stopped.removeEventListener("abort", abort);
    },
  };
}
