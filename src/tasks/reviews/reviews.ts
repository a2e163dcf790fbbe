import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { workerAddress } from "../../domain/addresses.ts";
import type { Review } from "../../domain/review.ts";
import type { Ending, Run } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import { isSilent } from "../../domain/silence.ts";
import { statsOf } from "../../host/runs/announce.ts";
import { SESSION_CONTROL } from "../../transport/contracts/session-control.ts";
import type { TaskHost } from "../context.ts";
import { briefOf } from "./brief.ts";
import { verdictOf } from "./findings.ts";
import { postResult } from "./report.ts";
import { ownPlacement, spawnRequestOf } from "./reviewer.ts";

const OWN_FAULT = "Bobbin hit a fault of its own; its log has the details.";

interface Running {
  review: Review;
  author: Session;
}

/** Carries each review from its record to its result. The reviewer is an ordinary session, which a restart resumes. */
export class Reviews {
  /** By the change's id. Whatever opens a review or writes its change's record holds this lock. */
  readonly locks = new KeyedMutex();
  /** By the review's id. A stop waits for the spawn. */
  readonly #spawns = new KeyedMutex();
  readonly #running = new Map<string, Running>();
  readonly #host: TaskHost;

  constructor(host: TaskHost) {
    this.#host = host;
  }

  runningOn(changeId: string): Review | undefined {
    return this.#running.get(changeId)?.review;
  }

  /** Removes the reviews that were asked for in a session's thread. */
  async forget(changeId: string, authorKey: string): Promise<void> {
    const { reviews } = this.#host.store;
    for (const id of (await reviews.ofChange(changeId)).ids ?? []) {
      if ((await reviews.find(id))?.authorKey === authorKey) await reviews.remove(id);
    }
  }

  /** From here on a restart carries it on. The caller holds the change's lock. */
  async open(review: Review, author: Session): Promise<void> {
    await this.#host.store.reviews.open(review);
    this.#running.set(review.changeId, { review, author });
    this.#host.reconcilers.task.soon(review.changeId);
  }

  /** A refusal leaves nothing behind, and is the caller's to show. */
  async spawnNow(review: Review, author: Session): Promise<void> {
    try {
      await this.#spawn(review, author);
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      this.#running.delete(review.changeId);
      await this.#host.store.reviews.close(review.id);
      this.#host.reconcilers.task.soon(review.changeId);
      throw error;
    }
  }

  /** A refusal is shown in the thread. */
  spawnInBackground(review: Review, author: Session): void {
    const { log } = this.#host;
    const spawning = this.#spawn(review, author).catch((error: unknown) => {
      if (error instanceof ShuttingDown) throw error;
      if (!(error instanceof Refusal)) log.error({ err: error, review: review.id }, "A review could not start.");
      const reason = error instanceof Refusal ? error.message : OWN_FAULT;
      return this.#end({ ...review, ending: { status: "error", reason } });
    });
    inBackground(log, "starting a review", this.#host.underWay.add(spawning));
  }

  /** Resumes the reviews that the last process left open. */
  async recover(): Promise<void> {
    const { store, sessions, worker } = this.#host;
    for (const review of await store.reviews.listOpen()) {
      if (review.worker !== worker) continue;
      const author = await sessions.find(review.authorKey);
      const run = await store.runs.find(review.id);
      if (run?.outcome) await this.finish(run);
      else if (!author) await store.reviews.close(review.id);
      else {
        this.#running.set(review.changeId, { review, author });
        if (!run) this.spawnInBackground(review, author);
      }
    }
  }

  /** Returns the review that the run was, if it was one. */
  async finish(run: Run): Promise<Review | undefined> {
    const review = await this.#host.store.reviews.find(run.id);
    if (!review || !run.outcome) return undefined;
    const { status, stopped, reason, result } = run.outcome;
    const isMute = status === "success" && (isSilent(result) || !result.trim());
    const ending: Ending = isMute ? { status: "error", reason: "It gave no answer." } : { status, stopped, reason };
    const verdict = ending.status === "success" ? verdictOf(result) : undefined;
    const ended = { ...review, ending, verdict, stats: statsOf(run, run.outcome) };
    await this.#end(ended);
    return ended;
  }

  /** Returns the authors' keys. */
  stop(fits: (running: Running) => boolean): string[] {
    const stopped = [...this.#running.values()].filter(fits);
    for (const { review } of stopped) inBackground(this.#host.log, "stopping a review", this.#stop(review));
    return stopped.map(({ author }) => author.key);
  }

  #spawn(review: Review, author: Session): Promise<unknown> {
    const host = this.#host;
    return this.#spawns.run(review.id, async () => {
      // The reviewer takes over the author's place in the person's `maxChildrenPerAgent`.
      if (review.isAutomatic) await host.workload.whenIdle(author.key, async () => undefined);
      return ownPlacement(host).spawn(spawnRequestOf(review, author, await briefOf(host, review, author)));
    });
  }

  async #stop({ id }: Review): Promise<void> {
    const { store, bus, worker } = this.#host;
    const run = await this.#spawns.run(id, () => store.runs.findOpen(id));
    if (run) await SESSION_CONTROL.at(bus, workerAddress(worker)).stop({ key: run.sessionKey, by: "Bobbin" });
  }

  async #end(review: Review): Promise<void> {
    const { store, poster } = this.#host;
    const { id, changeId, verdict } = review;
    await this.locks.run(changeId, async () => {
      await store.reviews.save(review);
      const known = await store.reviews.ofChange(changeId);
      const ids = [...new Set(known.ids).add(id)];
      await store.reviews.saveOfChange(changeId, { ...known, ids, latestId: verdict ? id : known.latestId });
      if (this.runningOn(changeId)?.id === id) this.#running.delete(changeId);
    });
    await postResult(poster, review);
    await store.reviews.close(id);
    this.#host.reconcilers.task.soon(changeId);
  }
}
