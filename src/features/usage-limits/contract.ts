import { defineContract } from "../../transport/contracts/contract.ts";

export const TRY_LIMIT_AGAIN = "limit-retry";

export interface UsageLimitsApi {
  /** Has the work that waits for this session's login try now. Returns whether any waits. */
  tryAgain(input: { key: string }): Promise<boolean>;
}

export const USAGE_LIMITS = defineContract<UsageLimitsApi>("usage-limits");
