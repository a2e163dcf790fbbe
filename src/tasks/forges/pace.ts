import { SECOND } from "../../base/clock.ts";
import { forgeSettingsOf, POLL_SECONDS } from "../../config/forge.ts";
import type { Settings } from "../../config/settings.ts";

const SHARE_OF_QUIET = 0.1;
const SLOWEST = 15;

/** A share of the time for which nothing has happened: at least `pollSeconds`, and at most so many times that. */
export function pollPause(settings: Settings, project: string, quietMs: number): number {
  const shortest = (forgeSettingsOf(settings, { id: project })?.pollSeconds ?? POLL_SECONDS) * SECOND;
  return Math.min(Math.max(shortest, quietMs * SHARE_OF_QUIET), shortest * SLOWEST);
}
