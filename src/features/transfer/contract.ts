import type { Person } from "../../domain/place.ts";
import type { Session } from "../../domain/session.ts";
import { defineContract } from "../../transport/contracts/contract.ts";

/** How often it has changed hands. An offer holds only while this stays the same. */
export const transfersOf = ({ transfers = 0 }: Session & { transfers?: number }): number => transfers;

/** What the front asks of a worker to hand a session over. */
export interface TransferApi {
  /** Gives `to` the session, and all its open work that `from` pays for. It is safe to repeat. */
  transfer(input: { key: string; from: string; to: Person }): Promise<void>;
}

export const TRANSFER = defineContract<TransferApi>("transfer");
