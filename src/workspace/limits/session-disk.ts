import type { Settings } from "../../config/settings.ts";
import { resolveLinks } from "../files/paths.ts";
import { findOnPath } from "../programs/find-program.ts";
import { runProgram } from "../programs/run-program.ts";
import { sessionFolder } from "../sandbox/session-folder.ts";
import { MB } from "./breach.ts";
import type { DiskSpace } from "./disk-space.ts";
import { type Job, largest, sum } from "./jobs.ts";
import { type Written, writtenBy } from "./usage.ts";
import type { LimitScope } from "./watched.ts";

/** Less is a log's growth, or what deleting files leaves behind. */
export const LEAST_GROWTH = MB / 4;
/** Unless the disk is nearly full, measuring takes at most a twentieth of the time. */
const REST_PER_WALK = 20;

/** What happened between two measurements of a session's folders. */
export interface Growth {
  bytes: number;
  /** How much the disk's free space fell. */
  lost: number;
  /** What each job wrote that ran all that time. */
  written: Map<Job, Written>;
}

interface Measurement {
  folders: string;
  bytes: number;
  written: Map<string, Written>;
}

/** One session's use of the disk. It cannot have grown by more than the disk has lost, so it is seldom measured. */
export class SessionDisk {
  /** Since the last measurement. */
  lost = 0;
  /** How far free space has fallen for each millisecond, between the last two looks. */
  rate = 0;
  walkMs = 0;
  notedAt = 0;
  /** As its latest command began. */
  freeAtStart = 0;
  /** A command that was over has been blamed, and the session has been past its limit ever since. */
  wasWarned = false;
  #free?: number;
  #freeAtLook?: number;
  #lookedAt = 0;
  #last?: Measurement;
  #restsUntil = 0;
  /** What a workspace held that is not the session's own. */
  #baseline?: number;

  /** Undefined before the first measurement. */
  get used(): number | undefined {
    return this.#last && this.#last.bytes - (this.#baseline ?? 0);
  }

  get isResting(): boolean {
    return performance.now() < this.#restsUntil;
  }

  note(space: DiskSpace): void {
    const { free } = space;
    this.noteLoss(space);
    this.rate = Math.max(0, (this.#freeAtLook ?? free) - free) / (performance.now() - this.#lookedAt);
    this.#lookedAt = performance.now();
    this.#freeAtLook = free;
  }

  noteStart(space: DiskSpace): void {
    this.noteLoss(space);
    this.freeAtStart = space.free;
  }

  /** Between two looks, where the interval is too short to give a rate. */
  noteLoss({ free }: DiskSpace): void {
    this.lost += Math.max(0, (this.#free ?? free) - free);
    this.#free = free;
    this.notedAt = performance.now();
  }

  mayHavePassed(limit: number): boolean {
    const room = this.used === undefined ? limit / 10 : limit - this.used;
    return this.lost >= Math.max(room, LEAST_GROWTH);
  }

  async measure(settings: Settings, scopes: LimitScope[], jobs: Job[]): Promise<Growth> {
    const folders = new Set<string>();
    for (const { workspace, machineKey, session } of scopes)
      folders.add(await resolveLinks(workspace)).add(await sessionFolder(settings, machineKey ?? session.key));
    const paths = [...folders].sort();
    const written = new Map<string, Written>();
    for (const job of jobs) written.set(job.id, await writtenBy(job));
    const began = performance.now();
    const now = { folders: paths.join("\0"), bytes: await sizeOnDisk(settings, paths), written };
    this.walkMs = performance.now() - began;
    this.#restsUntil = began + this.walkMs * REST_PER_WALK;

    const before = this.#last?.folders === now.folders ? this.#last : now;
    const growth: Growth = { bytes: now.bytes - before.bytes, lost: this.lost, written: new Map() };
    for (const job of jobs) {
      const [from, to] = [before.written.get(job.id), written.get(job.id)];
      if (from && to)
        growth.written.set(job, { anywhere: to.anywhere - from.anywhere, stored: to.stored - from.stored });
    }
    if (!scopes.some(hasOwnFolder)) this.#baseline = Math.min(this.#baseline ?? Infinity, now.bytes);
    this.#last = now;
    this.lost = 0;
    return growth;
  }
}

const hasOwnFolder = ({ session }: LimitScope): boolean => session.worktree !== undefined;

/** The job that made the folders grow. A command that only deletes, or began just now, is never the one. */
export function jobBehind({ bytes, written }: Growth): Job | undefined {
  if (bytes < LEAST_GROWTH) return undefined;
  const jobs = [...written.keys()];
  const bytesOf = (job: Job): number => Math.max(written.get(job)?.anywhere ?? 0, written.get(job)?.stored ?? 0);
  const writers = jobs.filter((job) => bytesOf(job) >= bytes / 4);
  const commands = (some: Job[]): Job[] => some.filter(({ isAgent }) => !isAgent);
  // Not every write is counted, but in a worktree nobody else makes files.
  const suspects = commands(jobs).filter((job) => hasOwnFolder(job.watched) || process.platform !== "linux");
  return largest(commands(writers), bytesOf) ?? writers[0] ?? largest(suspects, (job) => job.members[0]?.started ?? 0);
}

/** `du` follows no link, and counts a file with several names once. It fails over files that vanish, and still answers. */
export async function sizeOnDisk(settings: Settings, paths: string[]): Promise<number> {
  const spec = { command: findOnPath("du", settings) ?? "/usr/bin/du", args: ["-skx", "--", ...paths], cwd: "/" };
  const { stdout } = await runProgram(settings, spec);
  return 1024 * sum([...stdout.matchAll(/^(\d+)\t/gm)].map(([, kilobytes]) => Number(kilobytes)));
}
