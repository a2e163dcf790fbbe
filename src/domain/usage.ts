export interface Usage {
  /** All input tokens, the cached ones included. */
  input: number;
  output: number;
  cached: number;
  usd: number;
  /** Some of it has no known price, so `usd` is only the part that has. */
  unpriced: boolean;
  /** What budgets count for the unpriced part, at the fallback price. */
  fallbackUsd?: number;
  /** Some model calls reported no tokens, so the counts are a lower bound. */
  undercounted?: boolean;
}

export const NO_USAGE: Usage = { input: 0, output: 0, cached: 0, usd: 0, unpriced: false };

/** In USD per million tokens, and for a call that reports none. On the dear side, so that a budget stops early. */
const FALLBACK = { input: 5, cached: 0.5, output: 25, call: 0.25 };

export const FALLBACK_PRICE = `${formatUsd(FALLBACK.input)} in, ${formatUsd(FALLBACK.cached)} cached and ${formatUsd(FALLBACK.output)} out per million tokens, or ${formatUsd(FALLBACK.call)} for a call that reports none`;

/** For one call's usage, not a sum. */
export function withFallbackPrice(usage: Usage): Usage {
  if (!usage.unpriced) return usage;
  const { input, cached, output } = usage;
  const usd =
    (Math.max(0, input - cached) * FALLBACK.input + cached * FALLBACK.cached + output * FALLBACK.output) / 1e6;
  return { ...usage, fallbackUsd: input + output > 0 ? usd : FALLBACK.call };
}

/** What a budget counts. */
export const budgetedUsd = ({ usd, fallbackUsd = 0 }: Usage = NO_USAGE): number => usd + fallbackUsd;

export function addUsage(a: Usage, b: Usage = NO_USAGE): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cached: a.cached + b.cached,
    usd: a.usd + b.usd,
    unpriced: a.unpriced || b.unpriced,
    fallbackUsd: (a.fallbackUsd ?? 0) + (b.fallbackUsd ?? 0) || undefined,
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
  const cost = formatCost(usage) + (usage.fallbackUsd ? `, counted as ${formatUsd(budgetedUsd(usage))}` : "");
  if (usage.input + usage.output === 0) return cost;
  const cached = usage.cached > 0 ? ` (${formatTokens(usage.cached)} cached)` : "";
  const bound = usage.undercounted ? "at least " : "";
  return `${bound}${formatTokens(usage.input)} tokens in${cached}, ${formatTokens(usage.output)} out · ${cost}`;
}
