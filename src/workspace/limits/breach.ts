import { megabytes } from "../../base/text.ts";
import type { Limits } from "../../config/sandbox.ts";

export const MB = 2 ** 20;

/** Why a command is ended: one of the session's limits, or the disk that all share. */
export type Breach = { kind: keyof Limits; limit: number } | { kind: "disk-filling"; freeBytes: number };

/** Follows "ended: ". It names the cause, then the fix. */
export function describeBreach(breach: Breach): string {
  if (breach.kind === "disk-filling")
    return `it was filling the disk, which had ${megabytes(breach.freeBytes)} left. Delete files to make room`;
  const { kind, limit } = breach;
  const amount = {
    memoryMb: `${limit} MB of memory`,
    processes: `${limit} ${limit === 1 ? "process" : "processes"}`,
    diskMb: `${limit} MB on disk`,
  }[kind];
  const fix = kind === "diskMb" ? "Delete files, or have the operator raise" : "The operator can raise";
  return `the session passed its limit of ${amount}. ${fix} \`sandbox.limits.${kind}\``;
}
