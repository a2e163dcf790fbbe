import { SECOND } from "../base/clock.ts";
import { Refusal, ShuttingDown } from "../base/errors.ts";
import { idFrom, sequence } from "../base/ids.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { inBackground } from "../base/log.ts";
import { type Deferred, deferred, unlessAborted } from "../base/waiting.ts";
import { showCard } from "../changes/card.ts";
import { checkInBackground } from "../changes/check.ts";
import { changeIdOf, sessionsAtWork, worktreeOf } from "../changes/records.ts";
import type { Session, Worktree } from "../domain/session.ts";
import type { Ship, ShipOutcome } from "../domain/ship.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { findProject } from "../projects/registry.ts";
import { admit, requireProject } from "./admission.ts";
import { authorOf, cleanMessage } from "./commit-message.ts";
import type { ShipRequest } from "./contract.ts";
import { settle } from "./outcome.ts";
import { requireWay, type ShipJob, type ShipWay } from "./way.ts";

const PUSH_GRACE = 10 * SECOND;

/** Keeps turns, undos and other ships out of a worktree. */
interface Hold {
  /** Set from when the ship is stored until it has an outcome. */
  job?: ShipJob;
  stopper: AbortController;
  over: Deferred<void>;
}

/** Ships one change of a project at a time, in the order of their approval. */
export class ShipQueue {
  /** By the worktree's path. */
  readonly #holds = new Map<string, Hold>();
  readonly #projects = new KeyedMutex();
  readonly #shutdown = new AbortController();
  #nextOrder = sequence();
  readonly #host: HostContext;
  readonly #ways: ShipWay[];

  constructor(host: HostContext, ways: ShipWay[]) {
    this.#host = host;
    this.#ways = ways;
  }

  async start(): Promise<void> {
    const { store, records, worker } = this.#host;
    const ships = (await store.ships.list()).filter((ship) => ship.worker === worker);
    this.#nextOrder = sequence(ships);
    for (const ship of ships.sort((a, b) => a.order - b.order)) {
      const session = await records.find(ship.sessionKey);
      if (session) this.#enqueue(ship, session, this.#hold(ship.worktree));
      else await store.ships.remove(ship.id);
    }
  }

  shutDown(): void {
    this.#shutdown.abort(new ShuttingDown());
  }

  /** Calls off the ships of the sessions that fit, and gives those sessions' keys. */
  stop(fits: (session: Session) => boolean): string[] {
    return [...this.#holds.values()].flatMap(({ job, stopper }) => {
      if (!job || job.ship.outcome || !fits(job.session)) return [];
      // A push that is under way most likely arrives, and is ended only if the remote stays silent.
      if (job.ship.candidate) {
        this.#host.clock.after(PUSH_GRACE, () => stopper.abort(new Refusal("It was stopped during the push.")));
        return [];
      }
      stopper.abort(new Refusal("It was stopped. The change is still here."));
      return job.session.key;
    });
  }

  wayOf({ path }: Worktree): ShipWay | undefined {
    return this.#wayNamed(this.#holds.get(path)?.job?.ship.how);
  }

  /** While a ship holds the worktree: resolves when it lets go. */
  whenFree({ path }: Worktree): Promise<void> | undefined {
    return this.#holds.get(path)?.over.promise;
  }

  /** Gives how many ships are ahead. */
  async add({ key, how, cause, place, approver, shownTree, message: typed }: ShipRequest): Promise<number> {
    const host = this.#host;
    const { settings, store, records, worker } = host;
    const session = await records.get(key);
    const project = await requireProject(host, session);
    const worktree = worktreeOf(session);
    const message = cleanMessage(settings, typed);
    if (this.#holds.has(worktree.path))
      throw new Refusal("This change is being shipped already. The thread will say how it went.");
    // Taken before the files are looked at, so that no turn and no second tap can slip in.
    const hold = this.#hold(worktree);
    try {
      // First, so that a refusal loses nothing that was typed.
      await store.ships.saveMessage(changeIdOf(worktree), message);
      const change = await admit(host, session, project, shownTree);
      await requireWay(host, this.#ways, how, { project, session, change });
      const { from, tree, askedBy = approver } = change;
      const ship: Ship = {
        ...{ id: idFrom("ship", cause), how, worker, order: this.#nextOrder(), project: project.id, sessionKey: key },
        ...{ worktree, place, approver, askedBy, from, tree, message, author: authorOf(settings, askedBy) },
      };
      await store.ships.save(ship);
      const ahead = [...this.#holds.values()].filter(({ job }) => job?.ship.project === project.id).length;
      this.#enqueue(ship, session, hold);
      return ahead;
    } catch (error) {
      this.#release(worktree);
      throw error;
    }
  }

  #wayNamed(how: string | undefined): ShipWay | undefined {
    return this.#ways.find(({ name }) => name === how);
  }

  #hold({ path }: Worktree): Hold {
    const hold = { stopper: new AbortController(), over: deferred() };
    this.#holds.set(path, hold);
    return hold;
  }

  #release({ path }: Worktree): void {
    this.#holds.get(path)?.over.resolve();
    this.#holds.delete(path);
  }

  #enqueue(ship: Ship, session: Session, hold: Hold): void {
    const { log, store } = this.#host;
    const shutdown = this.#shutdown.signal;
    const job: ShipJob = {
      ship,
      session,
      signal: AbortSignal.any([shutdown, hold.stopper.signal]),
      async save(progress) {
        shutdown.throwIfAborted();
        job.ship = { ...job.ship, ...progress };
        await store.ships.save(job.ship);
      },
    };
    hold.job = job;
    inBackground(log, "showing a card", showCard(this.#host, session));
    inBackground(log, "shipping a change", this.#seeThrough(job, hold));
  }

  async #seeThrough(job: ShipJob, hold: Hold): Promise<void> {
    const host = this.#host;
    const { id, worktree, how } = job.ship;
    const outcome = job.ship.outcome ?? (await this.#outcomeOf(job));
    try {
      if (!job.ship.outcome) await job.save({ outcome });
      await settle(host, job, outcome, this.#wayNamed(how)?.failed ?? "Not shipped");
      hold.job = undefined;
      await showCard(host, job.session);
    } catch (error) {
      this.#shutdown.signal.throwIfAborted();
      if (error instanceof ShuttingDown) throw error;
      // It is given up: taken up at the next start, it would move files that have been worked on since.
      host.log.error({ err: error, session: job.ship.sessionKey }, "A ship could not be wound up.");
    }
    await host.store.ships.remove(id);
    this.#release(worktree);
    if (outcome.kind !== "refused" && (await sessionsAtWork(host, worktree)).length === 0)
      checkInBackground(host, job.session);
  }

  async #outcomeOf(job: ShipJob): Promise<ShipOutcome> {
    const host = this.#host;
    const [front, done] = [deferred(), deferred()];
    void this.#projects.run(job.ship.project, () => {
      front.resolve();
      return done.promise;
    });
    try {
      // A stop does not wait for the ships ahead.
      await unlessAborted(front.promise, job.signal);
      const project = await findProject(host, job.ship.project);
      if (!project) throw new Refusal("Its project has been removed. Add it again, and ship once more.");
      const way = this.#wayNamed(job.ship.how);
      if (!way) throw new Refusal("Bobbin no longer has that way to ship. Use `/ship`.");
      return await way.carryOut(host, job, project);
    } catch (error) {
      this.#shutdown.signal.throwIfAborted();
      if (error instanceof ShuttingDown) throw error;
      if (error instanceof Refusal) return { kind: "refused", reason: error.message };
      host.log.error({ err: error, session: job.ship.sessionKey }, "A ship failed.");
      return { kind: "refused", reason: "Bobbin hit a fault of its own; its log has the details. Try again." };
    } finally {
      done.resolve();
    }
  }
}
