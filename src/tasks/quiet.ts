import { SECOND } from "../base/clock.ts";
import type { Project } from "../domain/project.ts";
import type { Task } from "../domain/task.ts";
import type { TaskHost } from "./context.ts";

/** A quick back-and-forth starts no background work. */
export const QUIET_MS = 20 * SECOND;

/** How long work that nobody has asked for must still wait. A clock that was set back holds nothing up. */
export function msUntilQuiet(
  { clock }: TaskHost,
  { since }: Task,
  { quietSeconds }: Pick<Project, "quietSeconds"> = {},
): number {
  const wanted = quietSeconds === undefined ? QUIET_MS : quietSeconds * SECOND;
  const quietFor = clock.now() - since;
  return quietFor >= 0 && quietFor < wanted ? wanted - quietFor : 0;
}
