export type Cancel = () => void;

export interface Clock {
  /** The time of day, for what is stored or shown. It can step either way, so it measures no interval. */
  now(): number;
  /** Calls back once, when `now()` has reached `time`, however far away that is. */
  at(time: number, callback: () => void): Cancel;
  /** Milliseconds that never step, for intervals. They mean nothing to another process. */
  monotonic(): number;
  /** Calls back once, when `ms` have passed, whatever the time of day does. */
  after(ms: number, callback: () => void): Cancel;
}

export type Timeline = Pick<Clock, "now" | "at">;

/** For deadlines that end an interval, and are never stored. */
export const monotonicTimeOf = (clock: Clock): Timeline => ({
  now: () => clock.monotonic(),
  at: (time, callback) => clock.after(time - clock.monotonic(), callback),
});

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** `setTimeout` fires at once past 24.8 days, and notices neither a step of the clock nor a machine's sleep. */
const LONGEST_TIMEOUT = MINUTE;

function whenReached(read: () => number, time: number, callback: () => void): Cancel {
  const arm = (): NodeJS.Timeout => setTimeout(check, Math.min(Math.max(0, time - read()), LONGEST_TIMEOUT));
  const check = (): void => {
    if (read() >= time) callback();
    else timer = arm();
  };
  let timer = arm();
  return () => clearTimeout(timer);
}

export const systemClock: Clock = {
  now: () => Date.now(),
  at: (time, callback) => whenReached(systemClock.now, time, callback),
  monotonic: () => Math.floor(performance.now()),
  after: (ms, callback) => whenReached(systemClock.monotonic, systemClock.monotonic() + ms, callback),
};
