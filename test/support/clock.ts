import { systemClock } from "../../src/time/clock.ts";

/** Real time, which a test can also push forward. */
export class TestClock {
  #offset = 0;
  #timers = new Set();

  now() {
    return Date.now() + this.#offset;
  }

  at(time, callback) {
    const timer = {
      arm: () => {
        timer.cancel?.();
        timer.cancel = systemClock.at(time - this.#offset, () => {
          this.#timers.delete(timer);
          callback();
        });
      },
    };
    this.#timers.add(timer);
    timer.arm();
    return () => {
      this.#timers.delete(timer);
      timer.cancel();
    };
  }

  advance(ms) {
    this.#offset += ms;
    for (const timer of this.#timers) timer.arm();
  }
}
