import { inBackground } from "../../base/log.ts";
import { deferred } from "../../base/waiting.ts";
import type { Session } from "../../domain/session.ts";
import type { Wait } from "../../domain/wait.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";
import type { SpawnQueue } from "../spawn-queue/queue.ts";

interface Parts extends Pick<HostContext, "runs" | "workload"> {
  steps: Steps;
  queue: SpawnQueue;
}

/** Decides whether a session's next turn starts. One that waits has taken no slot or process, and its clocks stand. */
export class Admission {
  /** By session, what lets the clocks of its runs go on. */
  readonly #pauses = new Map<string, () => void>();
  readonly #services: WorkerServices;
  readonly #parts: Parts;

  constructor(services: WorkerServices, parts: Parts) {
    this.#services = services;
    this.#parts = parts;
    parts.workload.on("waits", (key) => this.#setClocks(key));
    // The mail of a run that was cancelled has nothing to wait for.
    services.bus.subscribe("lifecycle", ({ type, sessionKey }) => {
      if (type === "run-ended" && parts.workload.waitsOf(sessionKey)) parts.workload.wake();
    });
  }

  /** The caller holds the session's lock. */
  async admit(session: Session): Promise<boolean> {
    const { workload, steps, queue } = this.#parts;
    const waits = await this.#waitsOf(session);
    // The queue comes last, so that what cannot start anyway takes no place from others.
    if (waits.length > 0) workload.setWaits(session.key, waits);
    else await queue.enter(session);
    return !workload.waitsOf(session.key) && steps.admitTurn(session);
  }

  async #waitsOf(session: Session): Promise<Wait[]> {
    const { workload, steps } = this.#parts;
    const { mail, isLeftOver } = workload.activityOf(session.key);
    return mail === 0 || isLeftOver ? [] : steps.waitsOf(session);
  }

  #setClocks(key: string): void {
    const { runs, workload } = this.#parts;
    if (!workload.waitsOf(key)) {
      this.#pauses.get(key)?.();
      this.#pauses.delete(key);
    } else if (!this.#pauses.has(key)) {
      const over = deferred();
      this.#pauses.set(key, over.resolve);
      const ids = new Set(runs.of(key).flatMap(({ id }) => runs.chainFrom(id)));
      inBackground(this.#services.log, "pausing a run's timeout", runs.paused([...ids], over.promise));
    }
  }
}
