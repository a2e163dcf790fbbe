export interface Usage {
  /** All input tokens, the cached ones included. */
  input: number;
  output: number;
  cached: number;
  usd: number;
  /** Some of it has no known price, so `usd` is only the part that has. */
  unpriced: boolean;
  /** Some model calls reported no tokens, so the counts are a lower bound. */
  undercounted?: boolean;
}

export const NO_USAGE: Usage = { input: 0, output: 0, cached: 0, usd: 0, unpriced: false };

export function addUsage(a: Usage, b: Usage = NO_USAGE): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cached: a.cached + b.cached,
    usd: a.usd + b.usd,
    unpriced: a.unpriced || b.unpriced,
    undercounted: a.undercounted || b.undercounted,
  };
}

export function formatTokens(tokens: number): string {
  return tokens.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 });
}

export function formatUsd(usd: number): string {
  if (usd > 0 && usd < 0.0001) return "<$0.0001";
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2).replace(/(\.\d\d\d*?)0+$/, "$1")}`;
}

export function formatCost({ usd, unpriced }: Usage): string {
  if (!unpriced) return formatUsd(usd);
  return usd > 0 ? `${formatUsd(usd)} + unpriced` : "unpriced";
}

export function formatUsage(usage: Usage): string {
  if (usage.input + usage.output === 0) return formatCost(usage);
  const cached = usage.cached > 0 ? ` (${formatTokens(usage.cached)} cached)` : "";
  const bound = usage.undercounted ? "at least " : "";
  return `${bound}${formatTokens(usage.input)} tokens in${cached}, ${formatTokens(usage.output)} out · ${formatCost(usage)}`;
}
