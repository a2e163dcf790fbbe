import { SECOND } from "../base/clock.ts";
import type { Project } from "../domain/project.ts";
import type { Task } from "../domain/task.ts";
import type { TaskHost } from "./context.ts";
import { QUIET_MS } from "./shipping/check-ahead.ts";

/** How long work that nobody has asked for must still wait. A clock that was set back holds nothing up. */
export function msUntilQuiet({ clock }: TaskHost, { since }: Task, { quietSeconds }: Project): number {
  const wanted = quietSeconds === undefined ? QUIET_MS : quietSeconds * SECOND;
  const quietFor = clock.now() - since;
  return quietFor >= 0 && quietFor < wanted ? wanted - quietFor : 0;
}
