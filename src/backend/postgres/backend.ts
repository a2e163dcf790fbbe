import { Refusal } from "../../errors.ts";
import type { Logger } from "../../log.ts";
import type { Clock } from "../../time/clock.ts";
import type { Backend } from "../backend.ts";

export interface PostgresOptions {
  url: string;
  /** This worker's name. Unset in the Discord process. */
  worker?: string;
  clock: Clock;
  log: Logger;
  /** Another process has taken this one's place. */
  onLost(reason: Refusal): void;
}

export async function postgresBackend(_options: PostgresOptions): Promise<Backend> {
  throw new Refusal("This version of Bobbin cannot use PostgreSQL. Unset DATABASE_URL.");
}
