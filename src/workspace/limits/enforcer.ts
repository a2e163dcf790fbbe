import { availableParallelism, totalmem } from "node:os";
import { inBackground, type Logger } from "../../base/log.ts";
import { agentOf } from "../../config/agents.ts";
import type { Settings } from "../../config/settings.ts";
import { type Identity, isSameProcess, signalAll } from "../processes/process-family.ts";
import { processTable } from "../processes/process-table.ts";
import { Autogroups } from "./autogroups.ts";
import { type Breach, MB } from "./breach.ts";
import { DiskWatch } from "./disk-watch.ts";
import { type Job, JobFinder, jobOverLimit, sum } from "./jobs.ts";
import { memoryBytesOf, residentBytesOf } from "./usage.ts";
import type { Ended, Watched } from "./watched.ts";

/** Of the machine's memory, or the container's. */
const defaultMemoryMb = (): number =>
  Math.floor((0.75 * Math.min(totalmem(), process.constrainedMemory() || Infinity)) / MB);
const defaultProcesses = (): number => Math.max(1024, 128 * availableParallelism());

/** Compares what each session uses with its limits, and ends the job that passes one. */
export class Enforcer {
  readonly disks: DiskWatch;
  readonly #finder = new JobFinder();
  readonly #autogroups = new Autogroups();
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #watched: ReadonlySet<Watched>;
  readonly #report: (ended: Ended) => void;
  /** A large process takes a while to go, and its neighbour must not be ended for it. */
  #dying = new Set<string>();
  #diskLook?: Promise<void>;

  constructor(settings: Settings, log: Logger, watched: ReadonlySet<Watched>, report: (ended: Ended) => void) {
    this.#settings = settings;
    this.#log = log;
    this.#watched = watched;
    this.#report = report;
    this.disks = new DiskWatch(settings, log, (job, breach) => this.#end(job, breach));
  }

  async look(): Promise<void> {
    const found = await this.#finder.find([...this.#watched]);
    this.#dying = new Set(found.map(({ id }) => id).filter((id) => this.#dying.has(id)));
    const bySession = new Map<string, Job[]>();
    for (const job of found) {
      const { key } = job.watched.session;
      if (this.#dying.has(job.id)) signalAll(job.members, "SIGKILL");
      else bySession.set(key, [...(bySession.get(key) ?? []), job]);
    }
    for (const jobs of bySession.values()) await this.#checkSession(jobs);
    this.#autogroups.lower(found);
    // Measuring a folder can take long, and memory cannot wait for it.
    if (this.#diskLook) return;
    this.#diskLook = this.disks.look([...bySession.values()]).finally(() => {
      this.#diskLook = undefined;
    });
    inBackground(this.#log, "watching the disk", this.#diskLook);
  }

  async #checkSession(jobs: Job[]): Promise<void> {
    const { limits } = agentOf(this.#settings, jobs[0]?.watched.session.agentId ?? "").sandbox;
    const { processes = defaultProcesses(), memoryMb = defaultMemoryMb() } = limits;
    const crowded = jobOverLimit(jobs, processes, ({ members }) => members.length);
    if (crowded) return this.#end(crowded, { kind: "processes", limit: processes });

    if (sum(jobs.map(residentBytesOf)) <= memoryMb * MB) return;
    const bytes = new Map<Job, number>();
    for (const job of jobs) bytes.set(job, await memoryBytesOf(job));
    const heavy = jobOverLimit(jobs, memoryMb * MB, (job) => bytes.get(job) ?? 0);
    if (heavy) this.#end(heavy, { kind: "memoryMb", limit: memoryMb });
  }

  #end({ id, watched, isAgent, members }: Job, breach: Breach): void {
    if (!this.#watched.has(watched) || this.#dying.has(id)) return;
    this.#dying.add(id);
    if (watched.kind !== "agent" || isAgent) watched.end(breach);
    else if (killIfRunning(members) === 0) return;
    this.#log.warn({ session: watched.session.key, ...breach }, "A process passed a limit, and is ended");
    this.#report({ watched, breach, isAgent });
  }
}

/** A pid may have been reused while a folder was measured. Returns how many still ran. */
function killIfRunning(members: Identity[]): number {
  const running = members.filter((member) => isSameProcess(member, processTable.find(member.pid)));
  signalAll(running, "SIGKILL");
  return running.length;
}
