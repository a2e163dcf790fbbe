import { writeFileSync } from "node:fs";
import { codeOf } from "../../base/errors.ts";
import { NICENESS } from "../processes/priority.ts";
import type { Job } from "./jobs.ts";

/**
 * With autogroups, Linux first shares the CPU evenly among terminal sessions, and each child leads one. A process's
 * niceness then counts only within it, so the group needs its own. https://man7.org/linux/man-pages/man7/sched.7.html
 */
export class Autogroups {
  #lowered = new Set<number>();

  lower(jobs: Job[]): void {
    const lowered = new Set<number>();
    for (const { members, watched } of jobs) {
      for (const { pid, group } of members) {
        const isDone = lowered.has(group) || this.#lowered.has(group);
        if (isDone || setNiceness(pid, NICENESS[watched.priority])) lowered.add(group);
      }
    }
    this.#lowered = lowered;
  }
}

/** False if it is worth another try: the kernel takes ten a second. Any other failure means that it has no autogroups. */
function setNiceness(pid: number, niceness: number): boolean {
  try {
    writeFileSync(`/proc/${pid}/autogroup`, String(niceness), { flag: "r+" });
    return true;
  } catch (error) {
    return codeOf(error) !== "EAGAIN";
  }
}
