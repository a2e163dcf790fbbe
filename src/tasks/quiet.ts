import type { Task } from "../domain/task.ts";
import type { TaskHost } from "./context.ts";
import { QUIET_MS } from "./shipping/check-ahead.ts";

/** How long work that nobody has asked for must still wait. A clock that was set back holds nothing up. */
export function msUntilQuiet({ clock }: TaskHost, { since }: Task): number {
  const quietFor = clock.now() - since;
  return quietFor >= 0 && quietFor < QUIET_MS ? QUIET_MS - quietFor : 0;
}
