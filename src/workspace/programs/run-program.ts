import { spawn } from "node:child_process";
import { once } from "node:events";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { codeOf } from "../../base/errors.ts";
import type { Settings } from "../../config/settings.ts";
import { childEnvironment } from "./child-environment.ts";
import type { ProcessSpec } from "./spec.ts";

const TIMEOUT_MS = 5 * MINUTE;
/** Git removes its lock files on SIGTERM. */
const GRACE_MS = SECOND;
const MOST_OUTPUT_BYTES = 2 ** 26;
const LONGEST_COMPLAINT = 4000;

export interface RunOptions {
  input?: string | Buffer;
  /** The program is ended once it has written more. */
  maxBytes?: number;
  timeoutMs?: number;
  /** Ends the program, and its reason is thrown. */
  signal?: AbortSignal;
}

export interface Finished {
  /** Null when it was ended. */
  code: number | null;
  stdout: string;
  /** `stdout` as it was written. */
  bytes: Buffer;
  stderr: string;
  truncated: boolean;
}

/** Runs one of Bobbin's own short jobs, such as a git command, to its end. Ending it early also ends its helpers. */
export async function runProgram(
  settings: Settings,
  { command, args, cwd, env }: ProcessSpec,
  { input = "", maxBytes = MOST_OUTPUT_BYTES, timeoutMs = TIMEOUT_MS, signal }: RunOptions = {},
): Promise<Finished> {
  signal?.throwIfAborted();
  const child = spawn(command, args, { cwd, env: { ...childEnvironment(settings), ...env }, detached: true });
  const chunks: Buffer[] = [];
  let bytes = 0;
  let stderr = "";
  const complain = (text: string): void => {
    stderr = (stderr + text).slice(0, LONGEST_COMPLAINT);
  };
  await once(child, "spawn");

  let killTimer: NodeJS.Timeout | undefined;
  function end(): void {
    if (killTimer) return;
    signalGroup(child.pid, "SIGTERM");
    killTimer = setTimeout(() => {
      signalGroup(child.pid, "SIGKILL");
      // A helper that has left the group may hold the pipes open for ever.
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    }, GRACE_MS);
  }
  const deadline = setTimeout(() => {
    stderr = `It did not finish within ${formatDuration(timeoutMs)}.\n${stderr}`;
    end();
  }, timeoutMs);
  if (signal?.aborted) end();
  signal?.addEventListener("abort", end);
  child.stdout.on("data", (chunk: Buffer) => {
    if (bytes <= maxBytes) chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBytes) end();
  });
  child.stderr.setEncoding("utf8").on("data", complain);
  child.stdin.on("error", (error) => complain(`\n${error.message}`)).end(input || undefined);

  await once(child, "close").finally(() => {
    for (const timer of [deadline, killTimer]) clearTimeout(timer);
    signal?.removeEventListener("abort", end);
  });
  if (child.exitCode !== 0) signal?.throwIfAborted();
  const output = Buffer.concat(chunks).subarray(0, maxBytes);
  return { code: child.exitCode, stdout: output.toString(), bytes: output, stderr, truncated: bytes > maxBytes };
}

function signalGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (leader) process.kill(-leader, signal);
  } catch (error) {
    if (codeOf(error) !== "ESRCH") throw error;
  }
}
