import { EventEmitter } from "node:events";
import { Refusal } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import type { Session, Worktree } from "../domain/session.ts";
import { type Task, taskIdOf } from "../domain/task.ts";
import type { TaskEvent } from "../domain/task-events.ts";
import { transition } from "../domain/task-transition.ts";
import type { Services } from "../transport/services.ts";

type Events = (TaskEvent | undefined)[];

/** The one writer of this worker's tasks. */
export class TaskRecords extends EventEmitter<{ saved: [task: Task, before: Task] }> {
  readonly #writes = new KeyedMutex();
  readonly #services: Services;

  constructor(services: Services) {
    super();
    this.#services = services;
  }

  async get(id: string): Promise<Task> {
    const task = await this.#services.store.tasks.find(id);
    if (!task) throw new Refusal("This task has no record yet. Write in its thread first.");
    return task;
  }

  /** Returns the one that is stored already, if there is one. */
  create(id: string, make: () => Promise<Task>): Promise<Task> {
    const { tasks } = this.#services.store;
    return this.#writes.run(id, async () => {
      const known = await tasks.find(id);
      const task = known ?? (await make());
      if (!known) await tasks.save(task);
      return task;
    });
  }

  /** Applies the events in one write. */
  report(id: string, ...events: Events): Promise<Task> {
    return this.decide(id, () => events);
  }

  /** The same for events that follow from the task as it is. Nothing else writes it meanwhile, so `choose` must be quick. */
  decide(id: string, choose: (task: Task) => Events | Promise<Events>): Promise<Task> {
    const { store, clock } = this.#services;
    return this.#writes.run(id, async () => {
      const before = await this.get(id);
      const events = (await choose(before)).filter((event) => event !== undefined);
      const task = events.reduce((last, event) => transition(last, event, clock.now()), before);
      if (JSON.stringify(task) === JSON.stringify(before)) return before;
      await store.tasks.save(task);
      this.emit("saved", task, before);
      return task;
    });
  }

  remove(id: string): Promise<void> {
    return this.#writes.run(id, () => this.#services.store.tasks.remove(id));
  }
}

export function worktreeOf({ worktree }: Session): Worktree {
  if (worktree) return worktree;
  throw new Refusal("This session has no worktree. Use it in a task's thread, or spawn with `worktree: True`.");
}

export const idOfTaskIn = (session: Session): string => taskIdOf(worktreeOf(session));

export async function findTask({ store }: Services, { worktree }: Session): Promise<Task | undefined> {
  return worktree && store.tasks.find(taskIdOf(worktree));
}

/** A project's tasks that have something to ship, and a session that is not archived. */
export async function openTasksOf({ store, worker }: Services & { worker: string }, project: string): Promise<Task[]> {
  const sessions = await store.listings.openInProject(worker, project);
  const ids = new Set(sessions.flatMap(({ worktree }) => (worktree ? taskIdOf(worktree) : [])));
  return (await store.tasks.findAll([...ids])).filter(({ size }) => size.files > 0);
}
