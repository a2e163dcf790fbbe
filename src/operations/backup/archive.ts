import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { childEnvironment } from "../../workspace/programs/child-environment.ts";
import { findOnPath } from "../../workspace/programs/find-program.ts";

/** GNU tar's code for a file that changed while it was read, as one in a workspace may. */
const CHANGED = 1;

/** `parts` are names, each with the folder that it is in. */
export async function pack(settings: Settings, file: string, parts: [folder: string, name: string][]): Promise<void> {
  const { code, complaint } = await tar(settings, ["-czf", file, ...parts.flatMap((part) => ["-C", ...part])]);
  const isSound = code === 0 || (code === CHANGED && process.platform === "linux");
  if (!isSound) throw new Refusal(`The backup could not be written: ${complaint}.`);
}

/** Gzip's checksum covers every byte. */
export async function unpack(settings: Settings, file: string, folder: string): Promise<void> {
  const { code, complaint } = await tar(settings, ["-xzf", file, "--no-same-owner", "-C", folder]);
  if (code !== 0) throw new Refusal(`${file} is damaged, or is no backup (${complaint}). Nothing was changed.`);
}

/** With no time limit: it takes as long as the files are large. */
async function tar(settings: Settings, args: string[]): Promise<{ code: number | null; complaint: string }> {
  const program = findOnPath("tar", settings);
  if (!program) throw new Refusal("Backups need tar, which is not on the PATH. Install it.");
  const child = spawn(program, args, { env: childEnvironment(settings), stdio: ["ignore", "ignore", "pipe"] });
  const [stderr] = await Promise.all([text(child.stderr), once(child, "close")]);
  return { code: child.exitCode, complaint: quote(stderr, 200) };
}
