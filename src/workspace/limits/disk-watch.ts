import { HOUR, SECOND } from "../../base/clock.ts";
import type { Logger } from "../../base/log.ts";
import { agentOf } from "../../config/agents.ts";
import type { Settings } from "../../config/settings.ts";
import { unlessMissing } from "../files/files.ts";
import { type Breach, MB } from "./breach.ts";
import { type DiskSpace, diskSpaceAt, ensureReserve } from "./disk-space.ts";
import { type Job, largest } from "./jobs.ts";
import { type Growth, jobBehind, LEAST_GROWTH, SessionDisk } from "./session-disk.ts";
import type { Ended, LimitScope, Watched } from "./watched.ts";

/** A job is ended this long before the disk would reach its floor, and measuring starts three times as early. */
const NOTICE_MS = 3 * SECOND;
/** Ending a job that takes less of what the disk loses would not save it. */
const LEAST_SHARE = 0.1;

/** A job that takes space from a disk that has none to give. */
interface Filler {
  job: Job;
  /** Its part of what the disk has lost. */
  share: number;
  freeBytes: number;
}

interface Standing {
  disk: SessionDisk;
  space: DiskSpace;
  diskMb: number;
}

/** Holds each session to `diskMb`, and ends the job that is filling a disk. */
export class DiskWatch {
  readonly #sessions = new Map<string, SessionDisk>();
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #end: (job: Job, breach: Breach) => void;

  constructor(settings: Settings, log: Logger, end: (job: Job, breach: Breach) => void) {
    this.#settings = settings;
    this.#log = log;
    this.#end = end;
  }

  /** Takes each session's jobs. */
  async look(sessions: Job[][]): Promise<void> {
    const fillers = await Promise.all(
      sessions.map((jobs) =>
        this.#lookAt(jobs).catch((err: unknown) =>
          this.#log.warn({ err }, "A session's folders could not be measured"),
        ),
      ),
    );
    const worst = largest(
      fillers.flatMap((filler) => filler ?? []),
      ({ share }) => share,
    );
    if (worst) this.#end(worst.job, { kind: "disk-filling", freeBytes: worst.freeBytes });
    await this.#renewReserve().catch((err: unknown) => this.#log.warn({ err }, "No disk space could be set aside"));
  }

  /** Call it before a command starts, since that may be over before the next look. */
  async noteStart(scope: LimitScope): Promise<void> {
    const found = await this.#diskOf(scope);
    if (!found) return;
    const { disk, space, diskMb } = found;
    disk.noteStart(space);
    if (scope.session.worktree || disk.used === undefined) return;
    // Others may have added to a shared workspace since it was measured, which is not this command's doing.
    if (isUrgent(disk, space, 0) || disk.mayHavePassed(diskMb * MB)) await disk.measure(this.#settings, [scope], []);
  }

  /** Judges a command that has exited. It no longer tells what it wrote, so it must have had its folders to itself. */
  async lookBack(watched: Watched): Promise<Pick<Ended, "breach" | "late"> | undefined> {
    const found = await this.#diskOf(watched);
    if (!found) return undefined;
    const { disk, space, diskMb } = found;
    disk.noteLoss(space);
    const taken = disk.freeAtStart - space.free;
    if (taken < LEAST_GROWTH) return undefined;
    if (!isUrgent(disk, space, taken) && !disk.mayHavePassed(diskMb * MB)) return undefined;
    const isMeasured = disk.used !== undefined;
    const { bytes, lost } = await disk.measure(this.#settings, [watched], []);
    const hasGrown = bytes >= LEAST_GROWTH;
    if (hasGrown && space.free < space.floor && bytes / lost >= LEAST_SHARE)
      return { breach: { kind: "disk-filling", freeBytes: space.free }, late: "first" };
    const isOver = (disk.used ?? 0) > diskMb * MB;
    disk.wasWarned &&= isOver;
    if (!isOver || (isMeasured && !hasGrown)) return undefined;
    const late = disk.wasWarned ? "again" : "first";
    disk.wasWarned = true;
    return { breach: { kind: "diskMb", limit: diskMb }, late };
  }

  async #diskOf({ workspace, session }: LimitScope): Promise<Standing | undefined> {
    const space = await unlessMissing(diskSpaceAt(workspace));
    // Some network file systems report no size.
    if (!space?.size) return undefined;
    const disk = this.#sessions.get(session.key) ?? new SessionDisk();
    for (const [key, { notedAt }] of this.#sessions) if (performance.now() - notedAt > HOUR) this.#sessions.delete(key);
    this.#sessions.set(session.key, disk);
    const { diskMb = Math.floor(space.size / 2 / MB) } = agentOf(this.#settings, session.agentId).sandbox.limits;
    return { disk, space, diskMb };
  }

  /** A tight disk cannot wait for the hourly renewal. */
  async #renewReserve(): Promise<void> {
    const { free, floor } = await diskSpaceAt(this.#settings.dataDir);
    if (free < 10 * floor) await ensureReserve(this.#settings);
  }

  async #lookAt(jobs: Job[]): Promise<Filler | undefined> {
    const found = jobs[0] && (await this.#diskOf(jobs[0].watched));
    if (!found) return undefined;
    const { disk, space, diskMb } = found;
    disk.note(space);
    const coming = disk.rate * (NOTICE_MS + disk.walkMs);
    if (!isUrgent(disk, space, coming) && (disk.isResting || !disk.mayHavePassed(diskMb * MB))) return undefined;

    const scopes = jobs.map(({ watched }) => watched);
    const growth = await disk.measure(this.#settings, scopes, jobs);
    const job = jobBehind(growth);
    if (job && (disk.used ?? 0) > diskMb * MB) return void this.#end(job, { kind: "diskMb", limit: diskMb });
    if (space.free - coming >= space.floor) return undefined;
    const share = growth.bytes / growth.lost;
    if (job && share >= LEAST_SHARE) return { job, share, freeBytes: space.free };
    const outside = jobWritingElsewhere(growth);
    return outside && { job: outside, share: 0, freeBytes: space.free };
  }
}

/** `coming` is what the disk may lose before a job can be ended. */
function isUrgent({ lost }: SessionDisk, { free, floor }: DiskSpace, coming: number): boolean {
  return free - 3 * coming < 2 * floor && lost >= Math.max(floor / 50, LEAST_GROWTH);
}

/** An unconfined job can fill the disk outside its folders. What it has stored then matches what the disk has lost. */
function jobWritingElsewhere({ written, lost }: Growth): Job | undefined {
  return [...written].find(([, { stored }]) => stored > lost / 2 && stored < lost * 2)?.[0];
}
