import { inBackground } from "../../base/log.ts";
import { deferred } from "../../base/waiting.ts";
import { isStanding, type StandingQuestion } from "../../domain/question.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { OpenRuns } from "./open-runs.ts";

/** This worker's standing questions. While one is open, the clocks of the runs that wait for it stand still. */
export class OpenQuestions {
  readonly #open = new Map<string, { asked: StandingQuestion; restartClocks(): void }>();
  readonly #services: WorkerServices;
  readonly #runs: OpenRuns;

  constructor(services: WorkerServices, runs: OpenRuns) {
    this.#services = services;
    this.#runs = runs;
  }

  /** After the runs. */
  async load(): Promise<void> {
    const { store, worker } = this.#services;
    for (const asked of await store.questions.listOpen())
      if (asked.worker === worker && isStanding(asked)) this.add(asked);
  }

  add(asked: StandingQuestion): void {
    const { promise, resolve } = deferred();
    this.#open.set(asked.id, { asked, restartClocks: resolve });
    const pause = this.#runs.paused(this.#runs.chainFrom(asked.turn.runId), promise);
    inBackground(this.#services.log, "stopping a run's clock", pause);
  }

  /** The clocks stay as they are. */
  replace(asked: StandingQuestion): void {
    const entry = this.#open.get(asked.id);
    if (entry) entry.asked = asked;
  }

  delete(id: string): void {
    this.#open.get(id)?.restartClocks();
    this.#open.delete(id);
  }

  get(id: string): StandingQuestion | undefined {
    return this.#open.get(id)?.asked;
  }

  all(): StandingQuestion[] {
    return [...this.#open.values()].map(({ asked }) => asked);
  }

  of(sessionKey: string): StandingQuestion[] {
    return this.all().filter((asked) => asked.sessionKey === sessionKey);
  }
}
