import { defineContract } from "../../transport/contracts/contract.ts";

export interface PlansApi {
  /** From now on the session changes no file. It ends the session's work and processes, which still could. */
  begin(input: { key: string; isInherited: boolean; by: string }): Promise<void>;
}

export const PLANS = defineContract<PlansApi>("plans");
