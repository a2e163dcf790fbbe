import type { Revert } from "../../domain/revert.ts";
import { defineContract } from "../../transport/contracts/contract.ts";

/** The prefixes of the buttons Revert and Fix. */
export const REVERT = "revert";
export const FIX_MERGE = "fix-merge";

export interface RevertsApi {
  /** Refuses a merge that is no longer on the base, or is reverted already. */
  plan(input: { mergeId: string }): Promise<Revert>;
}

export const REVERTS = defineContract<RevertsApi>("reverts");
