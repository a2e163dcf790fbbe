import { accessSync, constants, readFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { findOnPath, isProgram } from "../programs/find-program.ts";
import type { ProcessSpec } from "../programs/spec.ts";

/** Both are below Bobbin's. `lowest` is for work that nobody waits for. */
export type Priority = "low" | "lowest";

export const NICENESS: Record<Priority, number> = { low: 5, lowest: 19 };
const OOM_RAISE: Record<Priority, number> = { low: 500, lowest: 1000 };
const HIGHEST_OOM_SCORE = 1000;
const OOM_FILE = "/proc/self/oom_score_adj";

/**
 * The command line that runs a program at a priority. Each wrapper sets its own and then becomes the next, so no
 * descendant can start before it is set.
 */
export function wordsAtPriority(settings: Settings, spec: ProcessSpec, priority: Priority): string[] {
  const words = [spec.command, ...spec.args];
  // Unwrapped, a missing program fails to spawn, with the system's own reason.
  if (!canStart(spec)) return words;
  const nice = systemProgram(settings, "nice");
  return [...(nice ? [nice, "-n", String(NICENESS[priority])] : []), ...oomWords(settings, priority), ...words];
}

function oomWords(settings: Settings, priority: Priority): string[] {
  const own = ownOomScore();
  if (own === undefined) return [];
  const score = String(Math.min(Math.max(own, 0) + OOM_RAISE[priority], HIGHEST_OOM_SCORE));
  // A shell is the second choice, as dash drops variables whose names it could not assign.
  const choom = systemProgram(settings, "choom");
  return choom ? [choom, "-n", score, "--"] : ["/bin/sh", "-c", `echo ${score} >${OOM_FILE}; exec "$@"`, "sh"];
}

/** Undefined where the system has no such score, or lets nobody change it. */
function ownOomScore(): number | undefined {
  try {
    accessSync(OOM_FILE, constants.W_OK);
    return Number(readFileSync(OOM_FILE, "utf8"));
  } catch {
    return undefined;
  }
}

function systemProgram(settings: Settings, name: string): string | undefined {
  return findOnPath(`/usr/bin/${name}`, settings) ?? findOnPath(name, settings);
}

function canStart({ command, cwd, env }: ProcessSpec): boolean {
  const folders = command.includes("/") ? [""] : (env?.PATH ?? "/usr/bin:/bin").split(delimiter);
  return folders.some((folder) => isProgram(resolve(cwd, folder, command)));
}
