import { spawn } from "node:child_process";
import { once } from "node:events";
import { MINUTE } from "../../base/clock.ts";
import type { Settings } from "../../config/settings.ts";
import { childEnvironment } from "./child-environment.ts";
import type { ProcessSpec } from "./spec.ts";

const TIMEOUT_MS = 5 * MINUTE;
const MOST_OUTPUT_BYTES = 2 ** 26;
const LONGEST_COMPLAINT = 4000;

export interface RunOptions {
  input?: string | Buffer;
  /** The program is ended once it has written more. */
  maxBytes?: number;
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

/** Runs one of Bobbin's own short jobs, such as a git command, to its end. */
export async function runProgram(
  settings: Settings,
  { command, args, cwd, env }: ProcessSpec,
  { input = "", maxBytes = MOST_OUTPUT_BYTES }: RunOptions = {},
): Promise<Finished> {
  const child = spawn(command, args, { cwd, env: { ...childEnvironment(settings), ...env } });
  const chunks: Buffer[] = [];
  let bytes = 0;
  let stderr = "";
  const complain = (text: string): void => {
    stderr = (stderr + text).slice(0, LONGEST_COMPLAINT);
  };
  await once(child, "spawn");
  const timer = setTimeout(() => {
    complain("It took too long.");
    child.kill();
  }, TIMEOUT_MS);
  child.stdout.on("data", (chunk: Buffer) => {
    if (bytes <= maxBytes) chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBytes) child.kill();
  });
  child.stderr.setEncoding("utf8").on("data", complain);
  child.stdin.on("error", (error) => complain(`\n${error.message}`)).end(input || undefined);
  await once(child, "close").finally(() => clearTimeout(timer));
  const output = Buffer.concat(chunks).subarray(0, maxBytes);
  return { code: child.exitCode, stdout: output.toString(), bytes: output, stderr, truncated: bytes > maxBytes };
}
