import { type Identity, isSameProcess, MARKER_VARIABLE } from "../processes/process-family.ts";
import { type ProcessEntry, processTable } from "../processes/process-table.ts";
import type { Watched } from "./watched.ts";

/** What can be ended by itself: a command with its descendants, or a coding agent without its commands. */
export interface Job {
  /** The same from one look to the next. */
  id: string;
  watched: Watched;
  isAgent: boolean;
  members: ProcessEntry[];
}

const idOf = ({ pid, started }: Identity): string => `${pid}/${started}`;

/** Sorts the machine's processes into jobs. It reads the table once for all, and asks about each process once. */
export class JobFinder {
  /** Undefined for a process that is none of Bobbin's. */
  #owners = new Map<string, Watched | undefined>();

  async find(children: Watched[]): Promise<Job[]> {
    const oldest = Math.min(...children.map(({ family }) => family.leader.started));
    const entries = (await processTable.list())
      .filter(({ started, zombie }) => started >= oldest && !zombie)
      .sort((a, b) => a.started - b.started || a.pid - b.pid);
    const owners = new Map<string, Watched | undefined>();
    const jobOfPid = new Map<number, Job>();
    for (const entry of entries) {
      const parentsJob = jobOfPid.get(entry.parent);
      const watched = parentsJob?.watched ?? (await this.#ownerOf(entry, children));
      owners.set(idOf(entry), watched);
      if (!watched || !children.includes(watched)) continue;
      const isCommandOfAgent = watched.agentProcesses?.every((own) => !isSameProcess(own, entry)) ?? false;
      let job = isCommandOfAgent ? parentsJob : jobOfPid.get(watched.family.leader.pid);
      if (!job || (isCommandOfAgent && job.isAgent))
        job = { id: idOf(entry), watched, isAgent: watched.kind === "agent" && !isCommandOfAgent, members: [] };
      job.members.push(entry);
      jobOfPid.set(entry.pid, job);
    }
    this.#owners = owners;
    return [...new Set(jobOfPid.values())];
  }

  async #ownerOf(entry: ProcessEntry, children: Watched[]): Promise<Watched | undefined> {
    const elders = children.filter(({ family }) => family.leader.started <= entry.started);
    const led = elders.find(({ family: { leader } }) => isSameProcess(leader, entry) || leader.pid === entry.group);
    if (led || this.#owners.has(idOf(entry))) return led ?? this.#owners.get(idOf(entry));
    for (const watched of elders)
      if (await processTable.hasVariable(entry.pid, `${MARKER_VARIABLE}=${watched.family.marker}`)) return watched;
    return undefined;
  }
}

export const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

export function largest<T>(items: T[], sizeOf: (item: T) => number): T | undefined {
  return [...items].sort((a, b) => sizeOf(b) - sizeOf(a))[0];
}

/** The job to end, if together they pass the limit: the largest command, or an agent that passes it alone. */
export function jobOverLimit(jobs: Job[], limit: number, sizeOf: (job: Job) => number): Job | undefined {
  if (sum(jobs.map(sizeOf)) <= limit) return undefined;
  const agents = jobs.filter(({ isAgent }) => isAgent);
  const commands = jobs.filter(({ isAgent }) => !isAgent);
  return largest(sum(agents.map(sizeOf)) > limit ? agents : commands, sizeOf);
}
