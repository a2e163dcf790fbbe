import { DAY } from "../../base/clock.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { LEAGUE_DAYS, type TaskResult } from "../../domain/league.ts";
import type { Tables } from "../tables.ts";

/** What the league is counted from. Only a task's worker writes its result. */
export interface TaskResultsRepository {
  list(): Promise<TaskResult[]>;
  find(id: string): Promise<TaskResult | undefined>;
  /** Does nothing if it is there already. */
  create(result: TaskResult): Promise<void>;
  /** Does nothing if it is not there. */
  update(id: string, change: (result: TaskResult) => Partial<TaskResult>): Promise<void>;
  remove(id: string): Promise<void>;
}

export function taskResultsRepository({ taskResults }: Tables): TaskResultsRepository {
  const writes = new KeyedMutex();
  const save = (result: TaskResult): Promise<void> => taskResults.set(result.id, result, LEAGUE_DAYS * DAY);
  return {
    list: () => taskResults.values(),
    find: (id) => taskResults.get(id),
    create: (result) =>
      writes.run(result.id, async () => {
        if (!(await taskResults.get(result.id))) await save(result);
      }),
    update: (id, change) =>
      writes.run(id, async () => {
        const result = await taskResults.get(id);
        if (result) await save({ ...result, ...change(result) });
      }),
    remove: (id) => writes.run(id, () => taskResults.delete(id)),
  };
}
