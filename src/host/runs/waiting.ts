import type { Place } from "../../domain/place.ts";
import type { Runs } from "./runs.ts";

/** How many of the runs that a session asked for in a place have yet to report. */
export function unreported(runs: Runs, sessionKey: string, { channelId }: Place): number {
  return runs.requestedBy(sessionKey).filter((run) => !run.outcome && run.requester.place?.channelId === channelId)
    .length;
}
