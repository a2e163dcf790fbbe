const MOST_KEPT = 200;

/** The list with `item` first, and without its oldest items once it is long. */
export function withLatest(list: string[], item: string): string[] {
  return [item, ...list.filter((other) => other !== item)].slice(0, MOST_KEPT);
}
