import { type Cancel, MINUTE } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { inBackground } from "../../base/log.ts";
import type { Turn } from "../runtime.ts";
import type { AcpConnection } from "./connection.ts";
import type { AcpDeps } from "./deps.ts";

const LONG_SILENCE = 15 * MINUTE;

/** Tells the thread once that an agent shows no sign of work. opencode waits out a usage limit in that way. */
export function watchSilence({ clock, log }: AcpDeps, connection: AcpConnection, turn: Turn): Cancel {
  let cancel = clock.after(LONG_SILENCE, look);

  function look(): void {
    const isOccupied = connection.openQuestions > 0 || connection.relay.tools.unfinished().length > 0;
    const left = isOccupied ? LONG_SILENCE : connection.activeAt + LONG_SILENCE - clock.monotonic();
    if (left > 0) {
      cancel = clock.after(left, look);
      return;
    }
    const silent = `${connection.process.name} has been silent for ${formatDuration(LONG_SILENCE)}`;
    const text = `${silent}. It may be waiting out a usage limit. Bobbin keeps waiting, and \`/stop\` ends the turn.`;
    inBackground(log, "telling of an agent's silence", turn.notify(text));
  }

  return () => cancel();
}
