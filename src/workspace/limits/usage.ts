import { readFile } from "node:fs/promises";
import { isOutOfReach, type ProcessEntry } from "../processes/process-table.ts";
import { type Job, sum } from "./jobs.ts";

/** What a job has written so far, with its descendants that have ended. Only Linux tells. */
export interface Written {
  /** To any file, pipe or socket. */
  anywhere: number;
  /** To a device, less what was deleted before it got there. */
  stored: number;
}

/** The sum of the named lines of a file in `/proc`, if it has any of them. */
type Fields = (...names: string[]) => number | undefined;

async function readFields(pid: number, file: string): Promise<Fields> {
  const text = await readFile(`/proc/${pid}/${file}`, "utf8").catch((error: unknown) => {
    if (isOutOfReach(error)) return "";
    throw error;
  });
  const values = new Map([...text.matchAll(/^(\w+):\s+(\d+)/gm)].map(([, name, value]) => [name, Number(value)]));
  return (...names) =>
    names.some((name) => values.has(name)) ? sum(names.map((name) => values.get(name) ?? 0)) : undefined;
}

/** Costs nothing more, but counts a shared page once for each process that has it. */
export const residentBytesOf = ({ members }: Job): number => sum(members.map(({ residentBytes }) => residentBytes));

/** Shares each page out among its users, and leaves out cached files. The kernel walks the memory to answer. */
export async function memoryBytesOf({ members }: Job): Promise<number> {
  async function shareOf({ pid, residentBytes }: ProcessEntry): Promise<number> {
    if (process.platform !== "linux") return residentBytes;
    const rollup = await readFields(pid, "smaps_rollup");
    const kilobytes = rollup("Pss_Anon", "Pss_Shmem") ?? rollup("Pss") ?? (await readFields(pid, "status"))("VmRSS");
    return (kilobytes ?? 0) * 1024;
  }
  let bytes = 0;
  // In turn, to leave Node's file threads free for other work.
  for (const member of members) bytes += await shareOf(member);
  return bytes;
}

export async function writtenBy({ members }: Job): Promise<Written> {
  const written = { anywhere: 0, stored: 0 };
  for (const { pid } of members) {
    const io = await readFields(pid, "io");
    written.anywhere += io("wchar") ?? 0;
    written.stored += (io("write_bytes") ?? 0) - (io("cancelled_write_bytes") ?? 0);
  }
  return written;
}
