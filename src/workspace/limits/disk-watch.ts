import { HOUR, SECOND } from "../../base/clock.ts";
import type { Logger } from "../../base/log.ts";
import { agentOf } from "../../config/agents.ts";
import type { Settings } from "../../config/settings.ts";
import { unlessMissing } from "../files/files.ts";
import { type Breach, MB } from "./breach.ts";
import { diskSpaceAt, ensureReserve } from "./disk-space.ts";
import { type Job, largest } from "./jobs.ts";
import { type Growth, jobBehind, LEAST_GROWTH, SessionDisk } from "./session-disk.ts";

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
    for (const [key, { lookedAt }] of this.#sessions)
      if (performance.now() - lookedAt > HOUR) this.#sessions.delete(key);
    await this.#renewReserve().catch((err: unknown) => this.#log.warn({ err }, "No disk space could be set aside"));
  }

  /** A tight disk cannot wait for the hourly renewal. */
  async #renewReserve(): Promise<void> {
    const { free, floor } = await diskSpaceAt(this.#settings.dataDir);
    if (free < 10 * floor) await ensureReserve(this.#settings);
  }

  async #lookAt(jobs: Job[]): Promise<Filler | undefined> {
    const watched = jobs[0]?.watched;
    const space = watched && (await unlessMissing(diskSpaceAt(watched.workspace)));
    // Some network file systems report no size.
    if (!watched || !space?.size) return undefined;
    const { key, agentId } = watched.session;
    const disk = this.#sessions.get(key) ?? new SessionDisk();
    this.#sessions.set(key, disk);
    disk.note(space);

    const { diskMb = Math.floor(space.size / 2 / MB) } = agentOf(this.#settings, agentId).sandbox.limits;
    const coming = disk.rate * (NOTICE_MS + disk.walkMs);
    const isNearlyFull = space.free - 3 * coming < 2 * space.floor;
    const isUrgent = isNearlyFull && disk.lost >= Math.max(space.floor / 50, LEAST_GROWTH);
    if (!isUrgent && !disk.mayHavePassed(diskMb * MB)) return undefined;

    const growth = await disk.measure(this.#settings, jobs);
    const job = jobBehind(growth);
    if (job && (disk.used ?? 0) > diskMb * MB) return void this.#end(job, { kind: "diskMb", limit: diskMb });
    if (space.free - coming >= space.floor) return undefined;
    const share = growth.bytes / growth.lost;
    if (job && share >= LEAST_SHARE) return { job, share, freeBytes: space.free };
    const outside = jobWritingElsewhere(growth);
    return outside && { job: outside, share: 0, freeBytes: space.free };
  }
}

/** An unconfined job can fill the disk outside its folders. What it has stored then matches what the disk has lost. */
function jobWritingElsewhere({ written, lost }: Growth): Job | undefined {
  return [...written].find(([, { stored }]) => stored > lost / 2 && stored < lost * 2)?.[0];
}
