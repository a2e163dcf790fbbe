/**
 * Something Bobbin will not or cannot do, in words fit for whoever asked: the cause, then the fix.
 * Outside text in the message goes through `quote`. Any other error is a fault, and is logged.
 */
export class Refusal extends Error {
  override readonly name: string = "Refusal";
}

/** The other side did not answer. Unlike a plain refusal, the same request may work later. */
export class Unreachable extends Refusal {
  override readonly name = "Unreachable";
}

/** Refused until somebody answers the card with the key `cardKey`. */
export class AwaitsAnswer extends Refusal {
  override readonly name = "AwaitsAnswer";
  readonly cardKey: string;

  constructor(message: string, cardKey: string) {
    super(message);
    this.cardKey = cardKey;
  }
}

/** This process is stopping. Whatever was under way is in the store, and goes on at the next start. */
export class ShuttingDown extends Error {
  override readonly name = "ShuttingDown";

  constructor() {
    super("Bobbin is shutting down.");
  }
}

/** Call it before an abort is stored as somebody's stop. A shutdown must leave the work to the next start. */
export function throwIfShuttingDown({ reason }: AbortSignal): void {
  if (reason instanceof ShuttingDown) throw reason;
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  if (typeof error === "object" && error !== null && "message" in error) return String(error.message);
  return String(error);
}

/** The `code` of a system, database or protocol error. */
export function codeOf(error: unknown): unknown {
  return typeof error === "object" && error !== null && "code" in error ? error.code : undefined;
}
