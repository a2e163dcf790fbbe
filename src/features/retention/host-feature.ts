import { setImmediate } from "node:timers/promises";
import { DAY } from "../../base/clock.ts";
import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { repeat } from "../../base/waiting.ts";
import { workerAddress } from "../../domain/addresses.ts";
import type { CreateHostFeature } from "../../host/lifecycle/feature.ts";
import { SESSION_DELETION } from "../../transport/contracts/session-deletion.ts";

/** Once a day, deletes this worker's sessions that have been archived for longer than `retention.days`. */
export const retention: CreateHostFeature = ({ settings, store, bus, clock, log, worker, draining }) => {
  async function deleteOldSessions(): Promise<void> {
    const { days } = settings.config.retention;
    if (days === undefined) return;
    const before = clock.now() - days * DAY;
    const scheduled = new Set(
      (await store.schedules.list()).flatMap(({ sessionKey, paused }) => (paused ? [] : sessionKey)),
    );
    const counts = { deleted: 0, kept: 0 };
    for await (const { key } of store.listings.archivedBefore(worker, before)) {
      await setImmediate();
      if (draining.aborted) return;
      counts[!scheduled.has(key) && (await tryToDelete(key, before)) ? "deleted" : "kept"]++;
    }
    if (counts.deleted > 0) await store.deletions.shred();
    if (counts.deleted + counts.kept > 0) log.info(counts, "Went through the sessions that are past retention.days.");
  }

  /** A failure must not stop the other deletions. */
  async function tryToDelete(key: string, before: number): Promise<boolean> {
    try {
      await SESSION_DELETION.at(bus, workerAddress(worker)).deleteIfArchived({ key, before });
      return true;
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      if (error instanceof Refusal) log.debug({ session: key }, `Kept past retention.days: ${error.message}`);
      else log.error({ err: error, session: key }, "A session that is past retention.days could not be deleted.");
      return false;
    }
  }

  return {
    start: async () =>
      repeat(clock, DAY, draining, () => inBackground(log, "deleting old sessions", deleteOldSessions())),
  };
};
