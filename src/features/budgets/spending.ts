import { addUsage, NO_USAGE, type Usage } from "../../domain/usage.ts";

/** Ten charges of $0.10 add up to a hair under $1. */
export const ROUNDING_USD = 1e-9;

export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export function totalOf(usages: Iterable<Usage>): Usage {
  return [...usages].reduce(addUsage, NO_USAGE);
}
