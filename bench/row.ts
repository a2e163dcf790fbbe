/** One line of the benchmark's table. */
export interface Row {
  measure: string;
  value: number;
  unit: string;
  /** What the value is compared with. Without it, `limit` is in the value's own unit. */
  base?: { name: string; value: number };
  limit: number;
}

export const holds = ({ value, base, limit }: Row): boolean => value / (base?.value ?? 1) <= limit;

export function formatRow(row: Row): string {
  const { measure, value, unit, base, limit } = row;
  const figure = (amount: number): string => `${Number(amount.toPrecision(3))} ${unit}`;
  const compared = base
    ? [`${figure(base.value)} (${base.name})`, `${(value / base.value).toFixed(2)} ×`, `≤ ${limit} ×`]
    : ["", "", `≤ ${figure(limit)}`];
  return `| ${[measure, figure(value), ...compared, holds(row) ? "yes" : "NO"].join(" | ")} |`;
}

export const TABLE_HEAD = "| Measure | Bobbin | Compared with | Ratio | Target | Met |\n|---|---|---|---|---|---|";
