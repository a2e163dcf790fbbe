import { subscribe } from "node:diagnostics_channel";
import { setTimeout as delay } from "node:timers/promises";

const PATIENCE_MS = 10_000;

const children = new Set();
subscribe("child_process", ({ process: child }) => {
  children.add(child);
  child.once("close", () => children.delete(child));
});

const isAtWork = () =>
  [...children].some(({ spawnfile }) => spawnfile?.endsWith("/git")) ||
  process.getActiveResourcesInfo().some((kind) => /^(FSReq|CloseReq|FileHandleCloseReq)/.test(kind));

/**
 * Waits until this process runs no git and has no file operation open. A real bot's exit ends what it was doing, but one
 * in a test's process would go on with it beside its next start.
 */
export async function fileWorkEnded() {
  const began = performance.now();
  while (isAtWork() && performance.now() - began < PATIENCE_MS) await delay(5);
}
