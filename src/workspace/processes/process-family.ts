import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import { SECOND } from "../../base/clock.ts";
import { isOutOfReach, type ProcessEntry, processTable } from "./process-table.ts";

export const MARKER_VARIABLE = "BOBBIN_PROCESS";
const GRACE_MS = 2 * SECOND;
const KILL_WAIT_MS = 3 * SECOND;
const POLL_MS = 25;

export const identitySchema = z.object({ pid: z.int().positive(), started: z.number() });
export type Identity = z.output<typeof identitySchema>;

/** A child process and all that descends from it. */
export const familySchema = z.object({
  /** The value of the marker variable, which stays with a descendant that calls setsid and is orphaned. */
  marker: z.uuid(),
  leader: identitySchema,
  /** The members when last seen. */
  known: z.array(identitySchema),
});
export type Family = z.output<typeof familySchema>;

export function isSameProcess(one: Identity, other: Identity | undefined): boolean {
  return one.pid === other?.pid && one.started === other.started;
}

/**
 * Finds the living members, and keeps them in `family.known`. A process group's number can be reused once it is empty,
 * so it counts only while a member is in it, or with `ownsGroup`: the leader runs, or has only just exited.
 */
export async function findMembers(family: Family, ownsGroup = false): Promise<Identity[]> {
  const { leader, marker } = family;
  const younger = (await processTable.list()).filter(
    ({ pid, started }) => started >= leader.started && pid !== process.pid,
  );
  const belongs = async (entry: ProcessEntry): Promise<boolean> =>
    [leader, ...family.known].some((member) => isSameProcess(member, entry)) ||
    (ownsGroup && entry.group === leader.pid) ||
    processTable.hasVariable(entry.pid, `${MARKER_VARIABLE}=${marker}`);

  const members = new Set<ProcessEntry>();
  for (const entry of younger) if (await belongs(entry)) members.add(entry);
  // Iterating a Set also visits what is added meanwhile.
  for (const member of members) {
    for (const entry of younger) if (entry.parent === member.pid || entry.group === member.group) members.add(entry);
  }
  family.known = [...members].filter(({ zombie }) => !zombie).map(({ pid, started }) => ({ pid, started }));
  return family.known;
}

/** SIGTERM, a grace period, then SIGKILL until nobody is left. Returns the members that outlived even that. */
export async function endFamily(family: Family, ownsGroup = false): Promise<Identity[]> {
  let members = await findMembers(family, ownsGroup);
  signalAll(members, "SIGTERM");
  const killAt = performance.now() + GRACE_MS;
  while (members.length > 0 && performance.now() < killAt) {
    await pause(POLL_MS);
    members = await findMembers(family);
  }
  const giveUpAt = performance.now() + KILL_WAIT_MS;
  while (members.length > 0 && performance.now() < giveUpAt) {
    signalAll(members, "SIGKILL");
    await pause(POLL_MS);
    members = await findMembers(family);
  }
  return members;
}

export function signalAll(members: Identity[], signal: NodeJS.Signals): void {
  for (const { pid } of members) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (!isOutOfReach(error)) throw error;
    }
  }
}
