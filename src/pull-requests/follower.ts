import { monotonicTimeOf, SECOND } from "../base/clock.ts";
import { Deadlines } from "../base/deadlines.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { inBackground } from "../base/log.ts";
import { forgeSettingsOf, POLL_SECONDS } from "../config/forge.ts";
import type { PullRequest } from "../domain/pull-request.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { sharedBy } from "./records.ts";
import { dropIntentsIfRestored } from "./restored.ts";

/** The pause is this share of the time for which nothing has happened, and at most so many times `pollSeconds`. */
const SHARE_OF_QUIET = 0.1;
const SLOWEST = 15;

/** Decides when each of this worker's pull requests is looked at. */
export class Follower {
  readonly #host: HostContext;
  readonly #deadlines: Deadlines;
  /** One look at a time for each project, as GitHub asks of its clients. */
  readonly #projects = new KeyedMutex();

  constructor(host: HostContext) {
    this.#host = host;
    this.#deadlines = new Deadlines(monotonicTimeOf(host.clock), (id) =>
      inBackground(host.log, "following a pull request", this.#look(id)),
    );
  }

  async start(): Promise<void> {
    await this.lookAtAllSoon();
    this.#deadlines.start();
  }

  async lookAtAllSoon(): Promise<void> {
    const { store, worker } = this.#host;
    for (const pull of await store.pullRequests.list()) {
      if (pull.worker !== worker) continue;
      await dropIntentsIfRestored(this.#host, pull);
      this.lookSoon(pull.id);
    }
  }

  stop(): void {
    this.#deadlines.stop();
  }

  lookSoon(id: string): void {
    this.#deadlines.set(id, this.#host.clock.monotonic());
  }

  async #look(id: string): Promise<void> {
    const { store, clock, worker } = this.#host;
    const pull = await store.pullRequests.find(id);
    if (pull?.worker !== worker) return;
    const { signal } = sharedBy(this.#host).stopping;
    const { lookAt } = await import("./look.ts");
    try {
      await this.#projects.run(pull.project, async () => signal.aborted || lookAt(this.#host, id));
    } finally {
      const latest = !signal.aborted && (await store.pullRequests.find(id));
      if (latest) this.#deadlines.set(id, clock.monotonic() + this.#pauseFor(latest));
    }
  }

  #pauseFor({ project, activeAt }: PullRequest): number {
    const { settings, clock } = this.#host;
    const shortest = (forgeSettingsOf(settings, { id: project })?.pollSeconds ?? POLL_SECONDS) * SECOND;
    return Math.min(Math.max(shortest, (clock.now() - activeAt) * SHARE_OF_QUIET), shortest * SLOWEST);
  }
}
