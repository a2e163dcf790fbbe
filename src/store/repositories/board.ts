import type { Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Tables } from "../tables.ts";

/** What `/tasks` lists. It costs the same however much work is finished. */
export function boardRepository({ taskRecords, runs, tasks: endedRuns }: Tables, catalog: Catalog) {
  return {
    /** The open tasks and runs of these audiences, and for each audience the latest `mostDone` finished ones of either. */
    async listFor(audiences: string[], doneAfter: number, mostDone: number): Promise<{ tasks: Task[]; runs: Run[] }> {
      const rows = await catalog.query(({ table, value }) => {
        const isWithinReach = (): string => `audience IN (${audiences.map(value)})`;
        // One part for each audience, since only then does an index give the rows in order.
        const latest = (kind: string, name: string, after: number): string[] =>
          audiences.map(
            (audience) => `SELECT found FROM (SELECT '${kind} ' || id AS found FROM ${table(name)}
              WHERE audience = ${value(audience)} AND done_at > ${value(after)}
              ORDER BY done_at DESC LIMIT ${mostDone}) AS latest`,
          );
        return [
          `SELECT 'task ' || id AS found FROM ${table("catalog_live_tasks")} AS task WHERE EXISTS
            (SELECT 1 FROM ${table("catalog_worktree_audiences")} WHERE id = task.session AND ${isWithinReach()})`,
          // Open runs come first, here and below, so that one which ends meanwhile is not missed.
          `SELECT 'run ' || id FROM ${table("catalog_runs")} WHERE ${isWithinReach()}`,
          ...latest("task", "catalog_done_tasks", doneAfter),
          // Ended runs expire by themselves.
          ...latest("run", "catalog_done_runs", -1),
        ].join(" UNION ");
      });
      const idsOf = (kind: string): string[] =>
        rows.flatMap((row) => (row.startsWith(`${kind} `) ? row.slice(kind.length + 1) : []));
      const open = await runs.getMany(idsOf("run"));
      return {
        runs: (await endedRuns.getMany(idsOf("run"))).flatMap((ended, index) => ended ?? open[index] ?? []),
        tasks: (await taskRecords.getMany(idsOf("task"))).flatMap((task) => task ?? []),
      };
    },
  };
}
