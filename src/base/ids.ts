import { hash } from "node:crypto";

/** An id that follows from its cause, so that a step replayed after a crash makes nothing twice. */
export function idFrom(...cause: (string | number)[]): string {
  return hash("sha256", cause.join("\n")).slice(0, 24);
}

export function uuidFrom(...cause: (string | number)[]): string {
  const hex = hash("sha256", cause.join("\n"));
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/**
 * Numbers that rise across calls. They follow the time, which orders those of several processes, and start above those
 * of the records that still wait, as the clock may have stepped back since.
 */
export function sequence(waiting: { order: number }[] = []): () => number {
  let last = waiting.reduce((highest, { order }) => Math.max(highest, order), 0);
  return () => {
    last = Math.max(last + 1, Date.now() * 1000);
    return last;
  };
}
