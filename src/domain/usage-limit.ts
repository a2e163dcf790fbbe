import { DAY, HOUR, MINUTE } from "../base/clock.ts";
import type { Place } from "./place.ts";
import type { Wait } from "./wait.ts";

const FIRST_PAUSE = 5 * MINUTE;
const LONGEST_PAUSE = HOUR;
const ASK_AFTER = DAY;
/** No plan's window is longer than a month, so a later reset is somebody's mistake. */
const FURTHEST_RESET = 32 * DAY;

/** What an agent or a provider said as it refused to work. */
export interface LimitReport {
  /** Fit to be shown. */
  text: string;
  resetsAt?: number;
  /** Only a payment lifts it. */
  isCredit?: boolean;
}

/** A coding agent or a model's providers, as one worker is logged in to them. */
export interface Login {
  kind: "agent" | "provider";
  name: string;
}

export interface Waiter {
  sessionKey: string;
  place: Place;
  /** Who is pinged if a person is needed. */
  payer: string;
  /** Its task's card says that it waits, and pings. */
  hasCard: boolean;
}

/** A login that has refused to work, and the sessions that wait for it, first in line first. */
export interface UsageLimit extends LimitReport {
  id: string;
  worker: string;
  login: Login;
  since: number;
  refusals: number;
  /** When the first in line may try. Unset until a person says so. */
  tryAt?: number;
  waiters: Waiter[];
}

export const isDue = ({ tryAt }: UsageLimit, now: number): boolean => tryAt !== undefined && tryAt <= now;

/** Known to be over, so nobody needs to try first. */
export const isOver = ({ resetsAt }: UsageLimit, now: number): boolean => resetsAt !== undefined && resetsAt <= now;

export function afterRefusal(
  before: UsageLimit | undefined,
  identity: Pick<UsageLimit, "id" | "worker" | "login">,
  { text, resetsAt = 0, isCredit }: LimitReport,
  now: number,
): UsageLimit {
  const isKnown = resetsAt > now && resetsAt <= now + FURTHEST_RESET;
  // A turn that was already running has met the same limit, and knows no more of it.
  if (before && !isDue(before, now) && !isKnown) return before;
  const { since = now, refusals = 0 } = before && !isOver(before, now) ? before : {};
  const limit = { ...identity, text, since, refusals: refusals + 1, waiters: before?.waiters ?? [] };
  if (isKnown) return { ...limit, resetsAt, tryAt: resetsAt };
  if (isCredit || now >= since + ASK_AFTER) return { ...limit, isCredit };
  return { ...limit, tryAt: now + Math.min(FIRST_PAUSE * 2 ** refusals, LONGEST_PAUSE) };
}

export function waitFor({ tryAt, resetsAt, isCredit }: UsageLimit): Wait {
  if (tryAt === undefined) return { on: "limit", needs: isCredit ? "credit" : "decision" };
  return { on: "limit", until: resetsAt };
}

/** One allowance of a coding agent's plan, such as that for five hours. */
export interface PlanMeter {
  name: string;
  usedPercent: number;
  resetsAt?: number;
}

/** What a coding agent on one worker last said of its plan. */
export interface PlanUsage {
  id: string;
  worker: string;
  harness: string;
  at: number;
  meters: PlanMeter[];
}
