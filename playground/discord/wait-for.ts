import type { EventEmitter } from "node:events";

export type Condition<T> = () => T | undefined | null | false;

/** Resolves to the condition's first truthy value, checking after every "change" and "request". */
export function waitFor<T>(events: EventEmitter, condition: Condition<T>, timeoutMs: number): Promise<T> {
  // Made here, so that its stack shows who waited.
  const timedOut = new Error(`Waited ${timeoutMs} ms in vain for: ${condition}`);
  return new Promise((resolve, reject) => {
    let checkQueued = false;
    const timer = setTimeout(() => {
      check();
      stop();
      reject(timedOut);
    }, timeoutMs);

    function stop(): void {
      clearTimeout(timer);
      events.off("change", queueCheck).off("request", queueCheck);
    }

    function check(): void {
      checkQueued = false;
      try {
        const value = condition();
        if (!value) return;
        resolve(value);
      } catch (error) {
        reject(error);
      }
      stop();
    }

    // One request makes several changes, and the condition must not see it half applied.
    function queueCheck(): void {
      if (!checkQueued) queueMicrotask(check);
      checkQueued = true;
    }

    events.on("change", queueCheck).on("request", queueCheck);
    check();
  });
}
