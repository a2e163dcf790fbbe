import type { Semaphore } from "../../base/semaphore.ts";
import type { ActivityState } from "../../domain/activity.ts";
import type { OpenRuns } from "../queue/open-runs.ts";
import type { LiveView } from "./live-view.ts";

interface Setting {
  runs: OpenRuns;
  view: LiveView;
  runId: string | undefined;
  /** Absent where `maxConcurrent` does not apply. */
  slots: Semaphore | undefined;
  /** People take turns at the slots. */
  payer: string;
  signal: AbortSignal;
}

/** Whether a turn works or waits. It holds a concurrency slot only while it works, and its view says which. */
export class WaitState {
  /** An agent can ask several things at once. The latest shows. */
  readonly #waits = new Set<{ state: ActivityState }>();
  readonly #setting: Setting;
  #holdsSlot = false;
  #isOver = false;

  constructor(setting: Setting) {
    this.#setting = setting;
  }

  queued<T>(wait: Promise<T>): Promise<T> {
    const { runs, runId } = this.#setting;
    return this.#showing("queued", runs.paused(runId ? [runId] : [], wait));
  }

  async waitingFor<T>(state: ActivityState, wait: Promise<T>): Promise<T> {
    this.giveSlot();
    try {
      return await this.#showing(state, wait);
    } finally {
      if (this.#waits.size === 0 && !this.#isOver && !this.#setting.signal.aborted) await this.takeSlot();
    }
  }

  async takeSlot(): Promise<void> {
    const { slots, signal, payer } = this.#setting;
    if (!slots || this.#holdsSlot) return;
    const taken = (): void => {
      this.#holdsSlot = true;
    };
    if (slots.tryTake()) taken();
    else await this.queued(slots.take(signal, payer).then(taken));
  }

  giveSlot(): void {
    if (this.#holdsSlot) this.#setting.slots?.give();
    this.#holdsSlot = false;
  }

  close(): void {
    this.#isOver = true;
    this.giveSlot();
  }

  async #showing<T>(state: ActivityState, wait: Promise<T>): Promise<T> {
    const entry = { state };
    this.#waits.add(entry);
    this.#show();
    try {
      return await wait;
    } finally {
      this.#waits.delete(entry);
      this.#show();
    }
  }

  #show(): void {
    const { view } = this.#setting;
    view.state = [...this.#waits].at(-1)?.state ?? "working";
    view.changed();
  }
}
