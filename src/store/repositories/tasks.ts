import type { Task } from "../../domain/task.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Tables } from "../tables.ts";

export interface TasksRepository {
  find(id: string): Promise<Task | undefined>;
  findAll(ids: string[]): Promise<Task[]>;
  /** The tasks with work to resume after a restart. */
  listUnfinished(): Promise<Task[]>;
  /** Those with a card in this thread, newest first. */
  listInThread(threadId: string): Promise<Task[]>;
  save(task: Task): Promise<void>;
  remove(id: string): Promise<void>;
}

export function tasksRepository({ taskRecords }: Tables, catalog: Catalog): TasksRepository {
  const findAll = async (ids: string[]): Promise<Task[]> =>
    (await taskRecords.getMany(ids)).flatMap((task) => task ?? []);
  return {
    find: (id) => taskRecords.get(id),
    findAll,
    listUnfinished: async () => findAll(await catalog.select("catalog_unfinished_tasks", "id", "worker <> ?", "")),
    listInThread: async (threadId) =>
      findAll(await catalog.select("catalog_task_threads", "id", "thread = ? ORDER BY created_at DESC", threadId)),
    save: (task) => taskRecords.set(task.id, task),
    remove: (id) => taskRecords.delete(id),
  };
}
