import type { Task } from "../../domain/task.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Tables } from "../tables.ts";

export function tasksRepository({ taskRecords }: Tables, catalog: Catalog) {
  const findAll = async (ids: string[]): Promise<Task[]> =>
    (await taskRecords.getMany(ids)).flatMap((task) => task ?? []);
  return {
    find: (id: string): Promise<Task | undefined> => taskRecords.get(id),
    findAll,
    /** The tasks with work to resume after a restart. */
    listUnfinished: async (): Promise<Task[]> =>
      findAll(await catalog.select("catalog_unfinished_tasks", "id", "worker <> ?", "")),
    /** Those with a card in this thread, newest first. */
    listInThread: async (threadId: string): Promise<Task[]> =>
      findAll(await catalog.select("catalog_task_threads", "id", "thread = ? ORDER BY created_at DESC", threadId)),
    save: (task: Task): Promise<void> => taskRecords.set(task.id, task),
    remove: (id: string): Promise<void> => taskRecords.delete(id),
  };
}
