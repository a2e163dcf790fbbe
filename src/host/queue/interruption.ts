import type { Ending } from "../../domain/run.ts";

export interface Interruption extends Ending {
  /** The top session of what is being stopped. No announce may wake it, or a session below it. */
  stoppedTree?: string;
}

/** The reason of a turn's signal when somebody, or a deadline, ends it. */
export class Interrupted extends Error {
  override readonly name = "Interrupted";
  readonly ending: Interruption;

  constructor(ending: Interruption) {
    super(ending.reason);
    this.ending = ending;
  }
}
