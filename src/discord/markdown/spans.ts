export interface Span {
  /** As written, backticks included. */
  source: string;
  /** What stands between the backticks, if this is a code span. */
  code?: string;
}

interface BacktickRun {
  start: number;
  end: number;
  nextOfSameLength?: BacktickRun;
}

/** Divides a line into code spans and the text between them. */
export function spans(line: string): Span[] {
  if (!line.includes("`")) return [{ source: line }];
  const result: Span[] = [];
  let position = 0;
  for (const { start, end, nextOfSameLength: closer } of backtickRuns(line)) {
    if (start < position || closer === undefined || line[start - 1] === "\\") continue;
    result.push(
      { source: line.slice(position, start) },
      { source: line.slice(start, closer.end), code: line.slice(end, closer.start) },
    );
    position = closer.end;
  }
  result.push({ source: line.slice(position) });
  return result;
}

export function mapOutsideCode(line: string, rewrite: (text: string) => string): string {
  return spans(line)
    .map(({ source, code }) => (code === undefined ? rewrite(source) : source))
    .join("");
}

/** Links the runs in one pass; searching for each one's closer would be quadratic. */
function backtickRuns(line: string): BacktickRun[] {
  const latestByLength = new Map<number, BacktickRun>();
  return Array.from(line.matchAll(/`+/g), ({ index, 0: { length } }) => {
    const run: BacktickRun = { start: index, end: index + length };
    const previous = latestByLength.get(length);
    if (previous) previous.nextOfSameLength = run;
    latestByLength.set(length, run);
    return run;
  });
}
