import { isDeepStrictEqual } from "node:util";
import { MINUTE, SECOND } from "../base/clock.ts";
import { Deadlines } from "../base/deadlines.ts";
import { Refusal, ShuttingDown } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { inBackground } from "../base/log.ts";
import { within } from "../base/waiting.ts";
import { renewCard } from "../changes/card.ts";
import { changeIdOf } from "../changes/records.ts";
import type { Change } from "../domain/change.ts";
import type { Findings } from "../domain/collision.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { allProjects, findProject } from "../projects/registry.ts";
import { fetchBase } from "../projects/repository.ts";
import { newsFor } from "./card.ts";
import { Comparison, type Footprints } from "./comparison.ts";

const FETCH_EVERY = 5 * MINUTE;

/**
 * Keeps each project's findings up to date, where nothing waits for it. Every look starts from the stored records, so
 * one that a crash has cut short is made up for at the next start.
 */
export class Lookout {
  /** All by the project's id. */
  readonly #looks = new KeyedMutex();
  readonly #waiting = new Set<string>();
  readonly #footprints = new Map<string, Footprints>();
  readonly #fetches: Deadlines;
  readonly #shutdown = new AbortController();
  readonly #host: HostContext;

  constructor(host: HostContext) {
    this.#host = host;
    this.#fetches = new Deadlines(host.clock, (id) => inBackground(host.log, "fetching a base", this.#fetch(id)));
  }

  async start(): Promise<void> {
    for (const { id } of await allProjects(this.#host)) this.lookSoon(id);
    this.#fetches.start();
  }

  /** Gives a git command that is under way a moment to end. */
  async stop(): Promise<void> {
    this.#shutdown.abort(new ShuttingDown());
    this.#fetches.stop();
    const ends = [...this.#footprints.keys()].map((project) => this.#looks.run(project, async () => undefined));
    await within(this.#host.clock, SECOND, Promise.all(ends));
  }

  /** However often it is called during a look, one more follows. */
  lookSoon(project: string | undefined): void {
    if (project === undefined || this.#waiting.has(project)) return;
    this.#waiting.add(project);
    const looking = this.#looks.run(project, () => {
      this.#waiting.delete(project);
      return this.#look(project);
    });
    inBackground(this.#host.log, "comparing a project's tasks", looking);
  }

  async #look(project: string): Promise<void> {
    const { store, worker, clock } = this.#host;
    const { signal } = this.#shutdown;
    signal.throwIfAborted();
    const [open, last] = await Promise.all([this.#openChanges(project), store.collisions.findingsOf(worker, project)]);
    let footprints = this.#footprints.get(project);
    if (!footprints && open.length > 0) {
      footprints = new Map();
      this.#footprints.set(project, footprints);
      this.#fetches.set(project, clock.now() + FETCH_EVERY);
    }
    const found = await new Comparison(this.#host, footprints ?? new Map(), signal).run(open, last);
    signal.throwIfAborted();
    if (open.length === 0) {
      this.#footprints.delete(project);
      this.#fetches.delete(project);
    }

    const stale = open.filter(
      (change) =>
        last.staleCards.includes(change.id) || !isDeepStrictEqual(newsFor(change, last), newsFor(change, found)),
    );
    const findings: Findings = { ...found, staleCards: stale.map(({ id }) => id) };
    if (JSON.stringify(findings) !== JSON.stringify(last))
      await store.collisions.saveFindings(worker, project, findings);
    if (stale.length === 0) return;
    for (const change of stale) await this.#renew(change);
    await store.collisions.saveFindings(worker, project, { ...found, staleCards: [] });
  }

  /** Those with something to ship, and with a session that is not archived. */
  async #openChanges(project: string): Promise<Change[]> {
    const { store, worker } = this.#host;
    if (!(await findProject(this.#host, project))) return [];
    const sessions = await store.listings.openInProject(worker, project);
    const ids = new Set(sessions.flatMap(({ worktree }) => (worktree ? changeIdOf(worktree) : [])));
    return (await store.changes.findAll([...ids])).filter(({ size }) => size.files > 0);
  }

  /** An edit would reopen a thread that its sessions have left. */
  async #renew({ sessions, worktree }: Change): Promise<void> {
    this.#shutdown.signal.throwIfAborted();
    const threads = await Promise.all(sessions.map(({ key }) => this.#host.records.threadOf(key)));
    if (threads.some(Boolean)) await renewCard(this.#host, worktree);
  }

  /** Nothing else tells of what people push to the base. */
  async #fetch(id: string): Promise<void> {
    const { clock, log } = this.#host;
    try {
      const project = await findProject(this.#host, id);
      if (project) await fetchBase(this.#host, project, this.#shutdown.signal);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      log.warn({ err: error, project: id }, "A base could not be fetched, so its cards may be out of date.");
    } finally {
      this.#fetches.set(id, clock.now() + FETCH_EVERY);
      this.lookSoon(id);
    }
  }
}
