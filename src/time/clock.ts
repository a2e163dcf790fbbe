export type Cancel = () => void;

export interface Clock {
  now(): number;
  /** Calls back once, however far away `time` is. */
  at(time: number, callback: () => void): Cancel;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** `setTimeout` fires at once past 24.8 days, and stands still while a machine sleeps. */
const LONGEST_TIMEOUT = HOUR;

export const systemClock: Clock = {
  now: () => Date.now(),
  at(time, callback) {
    const arm = (): NodeJS.Timeout => setTimeout(check, Math.min(Math.max(0, time - Date.now()), LONGEST_TIMEOUT));
    const check = (): void => {
      if (Date.now() >= time) callback();
      else timer = arm();
    };
    let timer = arm();
    return () => clearTimeout(timer);
  },
};
