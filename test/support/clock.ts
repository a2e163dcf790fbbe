import { systemClock } from "../../src/base/clock.ts";

/** Real time, which a test can also push forward. */
export class TestClock {
  #offset = 0;
  #advanced = 0;
  #timers = new Set();

  now() {
    return Date.now() + this.#offset;
  }

  monotonic() {
    return Math.floor(performance.now()) + this.#advanced;
  }

  at(time, callback) {
    return this.#timer((fire) => systemClock.at(time - this.#offset, fire), callback);
  }

  after(ms, callback) {
    const due = this.monotonic() + ms;
    return this.#timer((fire) => systemClock.after(due - this.monotonic(), fire), callback);
  }

  #timer(start, callback) {
    const timer = {
      arm: () => {
        timer.cancel?.();
        timer.cancel = start(() => {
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

  /** Time passes. */
  advance(ms) {
    this.#advanced += ms;
    this.step(ms);
  }

  /** No time passes, but the time of day is set forward or back. */
  step(ms) {
    this.#offset += ms;
    for (const timer of this.#timers) timer.arm();
  }
}
