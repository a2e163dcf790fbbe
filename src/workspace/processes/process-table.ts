import { execFile, execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { codeOf } from "../../base/errors.ts";

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** Comparable within one boot. With the pid it names one process, even after the pid is reused. */
  started: number;
  zombie: boolean;
  /** With the pages that it shares. */
  residentBytes: number;
}

export interface ProcessTable {
  bootId(): string;
  /** Synchronous, so that a child which has already exited is seen before Node reaps it. */
  find(pid: number): ProcessEntry | undefined;
  list(): Promise<ProcessEntry[]>;
  /** Whether the process was started with this `NAME=value`. */
  hasVariable(pid: number, assignment: string): Promise<boolean>;
}

/** The process ended meanwhile, or belongs to another user. */
export function isOutOfReach(error: unknown): boolean {
  return ["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(String(codeOf(error)));
}

let knownPageSize: number | undefined;

/** Node does not tell it, and on ARM it can be 16 or 64 kB. */
function pageSize(): number {
  if (process.arch === "x64") return 4096;
  knownPageSize ??= 1024 * Number(/^KernelPageSize: +(\d+)/m.exec(readFileSync("/proc/self/smaps", "utf8"))?.[1] ?? 4);
  return knownPageSize;
}

/** https://man7.org/linux/man-pages/man5/proc_pid_stat.5.html */
export const procTable: ProcessTable = {
  bootId: () => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim(),
  find(pid) {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
      // The program's name comes first, and may hold spaces and brackets.
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      const [state, parent, group] = fields;
      return {
        pid,
        parent: Number(parent),
        group: Number(group),
        started: Number(fields[19]),
        zombie: state === "Z",
        residentBytes: Number(fields[21]) * pageSize(),
      };
    } catch (error) {
      if (isOutOfReach(error)) return undefined;
      throw error;
    }
  },
  async list() {
    return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? (procTable.find(Number(name)) ?? []) : []));
  },
  async hasVariable(pid, assignment) {
    try {
      return (await readFile(`/proc/${pid}/environ`)).includes(assignment);
    } catch (error) {
      if (isOutOfReach(error)) return false;
      throw error;
    }
  },
};

const PS = "/bin/ps";
const PS_COLUMNS = ["pid=", "ppid=", "pgid=", "stat=", "rss=", "lstart="].flatMap((column) => ["-o", column]);
const PS_OPTIONS = { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" }, maxBuffer: 2 ** 26 } as const;
const run = promisify(execFile);

function parsePs(output: string): ProcessEntry[] {
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(\d+) +(.+)$/gm)].map(
    ([, pid, parent, group, state, rss, date]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started: Date.parse(`${date} UTC`),
      zombie: state?.startsWith("Z") ?? false,
      residentBytes: Number(rss) * 1024,
    }),
  );
}

export const psTable: ProcessTable = {
  bootId: () => execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], PS_OPTIONS).trim(),
  find: (pid) => parsePs(spawnSync(PS, [...PS_COLUMNS, "-p", String(pid)], PS_OPTIONS).stdout)[0],
  list: async () => parsePs((await run(PS, ["-A", ...PS_COLUMNS], PS_OPTIONS)).stdout),
  async hasVariable(pid, assignment) {
    try {
      return (await run(PS, ["eww", "-o", "command=", "-p", String(pid)], PS_OPTIONS)).stdout.includes(assignment);
    } catch (error) {
      // ps exits with 1 when the process has ended.
      if (codeOf(error) === 1) return false;
      throw error;
    }
  },
};

export const processTable: ProcessTable = process.platform === "linux" ? procTable : psTable;
