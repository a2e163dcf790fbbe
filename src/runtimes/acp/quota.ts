import { z } from "zod";
import { readDuration } from "../../base/durations.ts";
import type { LimitReport, PlanMeter } from "../../domain/usage-limit.ts";

const QUOTA_EXCEEDED = -32003;
const TOO_MANY_REQUESTS = 429;
const MOST_METERS = 8;
/** Only the words tell these from a short burst's 429. */
const PLAN_LIMIT = /You['’](ve (hit|reached) your|re out of)|usage limit|quota/i;
const NO_CREDIT = /credit balance|out of (\w+ ){0,2}credits|insufficient_quota/i;
/** gemini passes on Google's sentence, and no data. */
const RESET_AFTER = /reset after ([\d.hms]{2,30}[hms])/i;

const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> => schema.optional().catch(undefined);
const time = optional(z.string().transform(Date.parse).pipe(z.number()));

const meter = z.object({
  meterId: z.string(),
  usedPercent: optional(z.number()),
  status: optional(z.string()),
  resetsAt: time,
});
const pool = z.object({ poolId: z.string(), state: optional(z.string()), meters: z.array(meter).catch([]) });
const quota = z.object({ pools: z.array(pool) }).catch({ pools: [] });
const errorData = z.object({ errorKind: optional(z.string()), poolId: optional(z.string()), resetsAt: time });

/** What `quota/status_update` says. The SDK has no type for it. */
export type Quota = z.output<typeof quota>;

export const parseQuota = (params: unknown): Quota => quota.parse(params);

export function metersOf({ pools }: Quota): PlanMeter[] {
  const all = pools.flatMap(({ poolId, meters }, index) =>
    meters.flatMap(({ meterId, status, usedPercent = status === "exceeded" ? 100 : undefined, resetsAt }) => {
      const name = index === 0 || poolId === meterId ? meterId : `${poolId} ${meterId}`;
      return usedPercent === undefined ? [] : { name, usedPercent, resetsAt };
    }),
  );
  return all.slice(0, MOST_METERS);
}

/** A pool is back when all its meters are. Of several, another model's may be one, so the soonest counts. */
function resetIn({ pools }: Quota, poolId: string | undefined, now: number): number | undefined {
  const resets = pools
    .filter((each) => (poolId ? each.poolId === poolId : each.state !== "available"))
    .map(({ meters }) => Math.max(...meters.map(({ status, resetsAt = 0 }) => (status === "exceeded" ? resetsAt : 0))))
    .filter((at) => at > now);
  return resets.length > 0 ? Math.min(...resets) : undefined;
}

/** The usage limit behind a prompt's error, if it is one. `last` is what the agent last said of its plan. */
export function limitIn(
  { code, message, data }: { code: number; message: string; data?: unknown },
  last: Quota,
  now: number,
): Omit<LimitReport, "text"> | undefined {
  const { errorKind, poolId, resetsAt: stated } = errorData.safeParse(data).data ?? {};
  if (errorKind === "billing_error") return { isCredit: true };
  if (code !== QUOTA_EXCEEDED && code !== TOO_MANY_REQUESTS && errorKind !== "rate_limit") return undefined;

  const pause = readDuration(RESET_AFTER.exec(message)?.[1] ?? "");
  const resetsAt = stated ?? resetIn(last, poolId, now) ?? (pause ? now + pause : undefined);
  if (resetsAt !== undefined) return { resetsAt };
  // codex names no pool for a key's spending cap, nor for a plan's limit whose kind its server left out.
  const isCap =
    code === QUOTA_EXCEEDED && (poolId ? poolId === "credits" : !errorKind && !/usage limit/i.test(message));
  if (isCap || NO_CREDIT.test(message)) return { isCredit: true };
  return code === QUOTA_EXCEEDED || PLAN_LIMIT.test(message) ? {} : undefined;
}
