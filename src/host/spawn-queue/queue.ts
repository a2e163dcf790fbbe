import { SECOND } from "../../base/clock.ts";
import { Reconciler } from "../../base/reconciler.ts";
import type { Activity } from "../../domain/activity.ts";
import { lineOf, placeIn } from "../../domain/line.ts";
import type { Run } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import { QUEUE_ADVICE, wordsFor } from "../../domain/wait.ts";
import type { HostContext, HostFeature } from "../lifecycle/feature.ts";
import { limitOf, nextPlace, spawnsOf } from "./lines.ts";

/** For what sends no event here, such as a task that is parked on another worker. */
const POLL_MS = 10 * SECOND;

/**
 * Holds a person's spawns beyond their `maxChildrenPerAgent` back, and lets them start in order. It stores nothing:
 * the queue is their open runs that have not started.
 */
export class SpawnQueue implements HostFeature {
  /** The sessions that it holds back on this worker. A `place` of 0 has them asked again. */
  readonly #held = new Map<string, { personId: string; place: number }>();
  readonly #host: HostContext;
  readonly #lines: Reconciler;

  constructor(host: HostContext) {
    this.#host = host;
    this.#lines = new Reconciler(host, "moving a queue on", (personId) => this.#moveOn(personId));
  }

  async start(): Promise<void> {
    const { inbox, workload, bus, reloader } = this.#host;
    const lookAgain = (): void => {
      for (const { personId } of this.#held.values()) this.#lines.soon(personId);
    };
    inbox.on("finished", lookAgain);
    workload.on("waits", lookAgain);
    reloader.on("reloaded", lookAgain);
    bus.subscribe("lifecycle", ({ type }) => {
      if (type !== "charged") lookAgain();
    });
    this.#lines.start();
  }

  stop(): Promise<void> {
    return this.#lines.stop();
  }

  /** A run that was stopped in the queue left nothing in the transcript, and a later "go on" must mean something. */
  async afterRun({ id, sessionKey, queuesUnder, startedAt }: Run): Promise<void> {
    const { inbox, sessions, workload } = this.#host;
    const mail = inbox.of(sessionKey).find(({ run }) => run?.id === id);
    if (!mail || !queuesUnder || startedAt !== undefined || !workload.waitsOf(sessionKey)) return;
    const note = `[You were given this task, and it was stopped before you began]\n${mail.text}`;
    await sessions.update(sessionKey, ({ notes = [] }) => ({ notes: [...new Set(notes).add(note)] }));
  }

  nextPlace(personId: string, agentId: string): Promise<number> {
    return nextPlace(this.#host, personId, agentId);
  }

  /** Sets the waits of a session that has no other reason to wait. */
  async enter(session: Session): Promise<void> {
    const { workload } = this.#host;
    const { key, startedBy: personId } = session;
    if (!workload.activityOf(key).queued) return workload.setWaits(key, []);
    const known = this.#held.get(key);
    if (known?.personId === personId && known.place > 0 && workload.waitsOf(key)?.[0]?.on === "queue")
      return workload.setWaits(key, [{ on: "queue", place: known.place }]);

    // One at a time, or two could take the last place together.
    const place = await this.#lines.exclusively(personId, async () => {
      const spawns = await spawnsOf(this.#host, personId);
      const ready = spawns.map((each) => (each.key === key ? { ...each, waits: undefined } : each));
      const found = this.#placesOf(ready).get(key) ?? 0;
      if (found > 0) this.#held.set(key, { personId, place: found });
      else this.#held.delete(key);
      workload.setWaits(key, found > 0 ? [{ on: "queue", place: found }] : []);
      return found;
    });
    if (place === 0) return;
    this.#lines.soon(personId);
    await this.#tell(session, place);
  }

  #placesOf(spawns: Activity[]): Map<string, number> {
    const line = lineOf(spawns);
    return new Map(
      line.ready.flatMap(({ key, queued }, index) =>
        queued ? [[key, placeIn(line, index, limitOf(this.#host, queued.agentId))]] : [],
      ),
    );
  }

  async #moveOn(personId: string): Promise<number | undefined> {
    const places = this.#placesOf(await spawnsOf(this.#host, personId));
    const own = [...this.#held].filter(([, held]) => held.personId === personId);
    const moved = own.filter(([key, { place }]) => places.get(key) !== place);
    for (const [key] of moved) {
      const place = places.get(key);
      if (place === undefined) this.#held.delete(key);
      else this.#held.set(key, { personId, place });
    }
    if (moved.length > 0) this.#host.workload.wake();
    return own.length > 0 ? POLL_MS : undefined;
  }

  /** A project's task has its card for this. */
  async #tell({ key, project, lastRunId }: Session, place: number): Promise<void> {
    const { sessions, poster } = this.#host;
    const thread = !project && (await sessions.threadOf(key));
    if (!thread) return;
    const text = `${wordsFor({ on: "queue", place })}.\n-# ${QUEUE_ADVICE}`;
    await poster.post(`queued/${lastRunId}`, thread, { kind: "notice", text });
  }
}
