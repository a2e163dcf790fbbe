import { isDeepStrictEqual } from "node:util";
import { MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { alreadyFailingOn } from "../../domain/change.ts";
import type { TaskHost } from "../context.ts";
import { allProjects, findProject } from "../projects/registry.ts";
import { fetchBase } from "../projects/repository.ts";
import { openTasksOf } from "../records.ts";
import { newsFor } from "./card.ts";
import { Comparison, type Footprints } from "./comparison.ts";

const FETCH_EVERY = 5 * MINUTE;

/** Finds which of a project's open tasks conflict with each other or with the base. Nothing waits for it. */
export class ConflictWatcher {
  /** By the id of each project that has open tasks. */
  readonly #watched = new Map<string, { footprints: Footprints; fetchAt: number }>();
  readonly #host: TaskHost;

  constructor(host: TaskHost) {
    this.#host = host;
  }

  async start(): Promise<void> {
    const { bus, reconcilers } = this.#host;
    bus.subscribe("lifecycle", ({ type }) => {
      if (type === "archived") for (const id of this.#watched.keys()) reconcilers.project.soon(id);
    });
    for (const { id } of await allProjects(this.#host)) reconcilers.project.soon(id);
  }

  async reconcile(project: string): Promise<number | undefined> {
    const { store, worker, clock, stopping, reconcilers } = this.#host;
    const watch = this.#watched.get(project) ?? { footprints: new Map(), fetchAt: clock.monotonic() + FETCH_EVERY };
    if (watch.fetchAt <= clock.monotonic()) {
      watch.fetchAt = clock.monotonic() + FETCH_EVERY;
      await this.#fetchBase(project);
    }
    const open = (await findProject(this.#host, project)) ? await openTasksOf(this.#host, project) : [];
    const last = await store.collisions.findingsOf(worker, project);
    const found = await new Comparison(this.#host, watch.footprints, stopping).run(open, last);
    stopping.throwIfAborted();
    if (JSON.stringify(found) !== JSON.stringify(last)) await store.collisions.saveFindings(worker, project, found);

    // At the first look of a process, any card may be one that a crash left behind.
    const isFirst = !this.#watched.has(project);
    for (const task of open) {
      const hasNews = !isDeepStrictEqual(newsFor(task, last), newsFor(task, found));
      // The task that fixes its base may have begun or ended.
      if (isFirst || hasNews || alreadyFailingOn(task)) reconcilers.task.soon(task.id);
      reconcilers.evidence.soon(task.id);
    }
    if (open.length === 0) return void this.#watched.delete(project);
    this.#watched.set(project, watch);
    return watch.fetchAt - clock.monotonic();
  }

  /** Nothing else tells of what people push to the base. */
  async #fetchBase(id: string): Promise<void> {
    try {
      const project = await findProject(this.#host, id);
      if (project) await fetchBase(this.#host, project, this.#host.stopping);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#host.log.warn({ err: error, project: id }, "A base could not be fetched, so its cards may be out of date.");
    }
  }
}
