import { randomUUID } from "node:crypto";
import { HOUR, MINUTE } from "../../base/clock.ts";
import { inBackground } from "../../base/log.ts";
import { workerAddress } from "../../domain/addresses.ts";
import type { CreateHostFeature } from "../../host/lifecycle/feature.ts";
import { isDiskFull } from "../../store/failures.ts";
import { SESSION_CONTROL } from "../../transport/contracts/session-control.ts";
import { describeBreach } from "../../workspace/limits/breach.ts";
import { ensureReserve, releaseReserveIfLow } from "../../workspace/limits/disk-space.ts";
import type { Ended } from "../../workspace/limits/watched.ts";

/** Tells of commands that were ended at a limit, and keeps room on the disk for Bobbin's own writes. */
export const limits: CreateHostFeature = ({ settings, sessions, poster, processes, health, bus, worker, log }) => {
  let reserveTimer: NodeJS.Timeout | undefined;

  /** In real time, as the disk fills. */
  function renewReserveAfter(ms: number): void {
    reserveTimer = setTimeout(() => {
      ensureReserve(settings).catch((err: unknown) => log.warn({ err }, "No disk space could be set aside"));
      renewReserveAfter(HOUR);
    }, ms).unref();
  }

  async function report(ended: Ended): Promise<void> {
    const { watched, breach, late } = ended;
    const { session, kind, priority } = watched;
    // Nobody waits for such work, and its session may have no thread.
    if (priority === "lowest") return;
    const text = `${whatHappened(ended)}: ${describeBreach(breach)}.`;
    const stopsWork = breach.kind === "disk-filling" || late === "again";
    // Otherwise the agent could simply run it again.
    const stopping =
      stopsWork && SESSION_CONTROL.at(bus, workerAddress(worker)).stop({ key: session.key, by: "Bobbin" });
    async function tell(): Promise<void> {
      const note = `[${text}]`;
      if (kind !== "foreground" || stopsWork)
        await sessions.updateIfStored(session.key, ({ notes = [] }) => ({ notes: [...new Set([...notes, note])] }));
      const place = await sessions.nearestPlaceOf(session);
      await poster.post(`limit/${randomUUID()}`, place, { kind: "notice", text: `⛔ ${text}` });
    }
    await Promise.all([stopping, tell()]);
  }

  return {
    async start() {
      processes.limits.on("ended", (ended) => inBackground(log, "telling of a limit", report(ended)));
      health.on("trouble", (cause) => {
        if (isDiskFull(cause)) inBackground(log, "giving up the disk's reserve", releaseReserveIfLow(settings));
      });
      renewReserveAfter(MINUTE);
    },

    stop: async () => clearTimeout(reserveTimer),
  };
};

function whatHappened({ isAgent, late }: Ended): string {
  if (late) return late === "again" ? "The work was stopped" : "A command wrote too much";
  return `${isAgent ? "The agent" : "A command"} was ended`;
}
