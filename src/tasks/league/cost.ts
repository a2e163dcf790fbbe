import { addUsage, formatUsd, NO_USAGE, type Usage } from "../../domain/usage.ts";

/** What sessions that have worked cost together. One that reported nothing, as when it was cut short, was not free. */
export function costOf(usages: Usage[]): Usage {
  const isUnreported = ({ input, output, usd }: Usage): boolean => input + output + usd === 0;
  const total = usages.reduce(addUsage, NO_USAGE);
  return { ...total, unpriced: total.unpriced || usages.length === 0 || usages.some(isUnreported) };
}

/** Never a figure that would pass for the whole where part of it is unknown. */
export function formatKnownCost({ usd, unpriced }: Pick<Usage, "usd" | "unpriced">): string {
  if (!unpriced) return formatUsd(usd);
  return usd > 0 ? `at least ${formatUsd(usd)}` : "cost unknown";
}
