import { DAY } from "../../base/clock.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { LEAGUE_DAYS, type TaskResult } from "../../domain/league.ts";
import type { Tables } from "../tables.ts";

/** What the league is counted from. Only a task's worker writes its result. */
export function taskResultsRepository({ taskResults }: Tables) {
  const writes = new KeyedMutex();
  const save = (result: TaskResult): Promise<void> => taskResults.set(result.id, result, LEAGUE_DAYS * DAY);
  return {
    list: (): Promise<TaskResult[]> => taskResults.values(),
    find: (id: string): Promise<TaskResult | undefined> => taskResults.get(id),
    /** Does nothing if it is there already. */
    create: (result: TaskResult): Promise<void> =>
      writes.run(result.id, async () => {
        if (!(await taskResults.get(result.id))) await save(result);
      }),
    /** Does nothing if it is not there. */
    update: (id: string, change: (result: TaskResult) => Partial<TaskResult>): Promise<void> =>
      writes.run(id, async () => {
        const result = await taskResults.get(id);
        if (result) await save({ ...result, ...change(result) });
      }),
    remove: (id: string): Promise<void> => writes.run(id, () => taskResults.delete(id)),
  };
}
