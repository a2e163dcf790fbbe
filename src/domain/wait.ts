/** A reason for which no turn starts. Several can hold at once, one of each kind. */
export type Wait =
  | { on: "race" }
  /** Another task, whose change it is to start from. */
  | { on: "task" }
  /** A usage limit. `until` is when it resets, if that is known. With `needs`, only a person can end it. */
  | { on: "limit"; until?: number; needs?: "credit" | "decision" }
  /** Its owner's `maxChildrenPerAgent`. The next to start has `place` 1. */
  | { on: "queue"; place: number };

const PRECEDENCE: Wait["on"][] = ["race", "task", "limit", "queue"];

/** The one that people are shown. */
export function mainWaitOf(waits: Wait[] = []): Wait | undefined {
  return PRECEDENCE.flatMap((kind) => waits.filter(({ on }) => on === kind))[0];
}

export const isLimitForPerson = (wait: Wait | undefined): boolean => wait?.on === "limit" && wait.needs !== undefined;

export function wordsFor(wait: Wait): string {
  switch (wait.on) {
    case "race":
      return "Waiting for the race to start";
    case "task":
      return "Waiting for another task";
    case "limit":
      if (wait.needs) return wait.needs === "credit" ? "Out of credit" : "At a usage limit for over a day";
      return `Waiting for a usage limit${wait.until ? ` to reset <t:${Math.ceil(wait.until / 1000)}:R>` : ""}`;
    case "queue":
      return wait.place === 1 ? "Queued, next to start" : `Queued, number ${wait.place}`;
  }
}

export const QUEUE_ADVICE =
  "It starts by itself once your earlier tasks leave room (`maxChildrenPerAgent`). `/stop` takes it out.";
