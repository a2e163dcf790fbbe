import { type Clock, MINUTE } from "./clock.ts";

/** Settles as `work` does, or rejects with the signal's reason as soon as it aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Aborts after `ms` of real time, or with `signal`. */
export function withTimeout(ms: number, signal?: AbortSignal): AbortSignal {
  const timeout = AbortSignal.timeout(ms);
  // Node 20 collects a timeout that only `AbortSignal.any` refers to, and it never fires. A listener keeps it.
  timeout.addEventListener("abort", () => undefined, { once: true });
  return signal ? AbortSignal.any([signal, timeout]) : timeout;
}

/** What `work` gives, or undefined if `ms` pass first. */
export async function within<T>(clock: Clock, ms: number, work: Promise<T>): Promise<T | undefined> {
  const late = deferred<undefined>();
  const cancel = clock.after(ms, () => late.resolve(undefined));
  try {
    return await Promise.race([work, late.promise]);
  } finally {
    cancel();
  }
}

export async function sleep(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  const over = deferred();
  const cancel = clock.after(ms, over.resolve);
  await unlessAborted(over.promise, signal).finally(cancel);
}

/** Doubles from `first` with each attempt (counted from 0), up to `longest`. */
export function backoff(attempt: number, first: number, longest: number): number {
  return Math.min(first * 2 ** attempt, longest);
}

export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
  reject(reason: unknown): void;
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void;
  let reject!: (reason: unknown) => void;
  const promise = new Promise<T>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  return { promise, resolve, reject };
}

/** Calls back a minute from now, clear of start-up, and then every `interval` until the signal aborts. */
export function repeat(clock: Clock, interval: number, signal: AbortSignal, callback: () => void): void {
  const tick = (): void => {
    cancel = clock.after(interval, tick);
    callback();
  };
  let cancel = clock.after(MINUTE, tick);
  signal.addEventListener("abort", () => cancel());
}
