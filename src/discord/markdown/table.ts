import type { RenderedBlock } from "./block.ts";
import { displayWidth } from "./characters.ts";
import { codeBlock } from "./escape.ts";
import { bold, renderInline, withoutBold } from "./inline.ts";
import { spans } from "./spans.ts";

/** About what a phone shows of a code block before wrapping. */
const PHONE_COLUMNS = 40;
const COLUMN_GAP = "  ";
/** Labels repeat on every row, so unbounded ones would make the output quadratic. */
const LONGEST_LABEL = 80;
const OTHER_BLOCK = /^[ \t]*(?:```|~~~|#{1,6} |>)/;
const LINK = /\]\(|https?:\/\//;

type Row = readonly string[];

/** Rewrites the table that starts at `lines[start]`, if one does. */
export function renderTable(lines: readonly string[], start: number): RenderedBlock | undefined {
  const [headerLine = "", dividerLine = ""] = lines.slice(start, start + 2);
  if (!isRow(headerLine) || !isRow(dividerLine)) return undefined;
  const dividers = cells(dividerLine);
  if (dividers.length === 0 || !dividers.every((cell) => /^:?-+:?$/.test(cell))) return undefined;

  let end = start + 2;
  while (isRow(lines[end] ?? "")) end++;
  const header = cells(headerLine);
  const rows = lines.slice(start + 2, end).map(cells);
  return { text: asGrid(header, rows, dividers) ?? asList(header, rows), end };
}

function isRow(line: string): boolean {
  return line.includes("|") && !OTHER_BLOCK.test(line);
}

/** Models rarely escape a pipe inside a code span, so there it does not end the cell. */
function cells(line: string): Row {
  const found: string[] = [];
  let cell = "";
  for (const { source, code } of spans(line.trim())) {
    const pieces = code === undefined ? source.replace(/<br ?\/?>/gi, " ").split(/(?<!\\)\|/) : [source];
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) {
        found.push(cell);
        cell = "";
      }
      cell += piece;
    }
  }
  if (cell !== "") found.push(cell);
  if (found[0] === "") found.shift();
  return found.map((text) => text.replaceAll("\\|", "|").trim());
}

/** Undefined if the table is too wide, or has links, which would not work in a code block. */
function asGrid(header: Row, rows: readonly Row[], dividers: Row): string | undefined {
  const grid = [header, ...rows].map((row) => row.map(withoutMarkup));
  const widths: number[] = [];
  const cellWidths = new Map<string, number>();
  for (const row of grid) {
    for (const [column, cell] of row.entries()) {
      if (cell.length > 2 * PHONE_COLUMNS || LINK.test(cell)) return undefined;
      const width = cellWidths.get(cell) ?? displayWidth(cell);
      cellWidths.set(cell, width);
      widths[column] = Math.max(widths[column] ?? 1, width);
    }
  }
  const totalWidth = widths.reduce((sum, width) => sum + COLUMN_GAP.length + width, -COLUMN_GAP.length);
  if (totalWidth > PHONE_COLUMNS) return undefined;

  const align = (cell: string, column: number): string => {
    const padding = " ".repeat((widths[column] ?? 0) - (cellWidths.get(cell) ?? displayWidth(cell)));
    return /^-+:$/.test(dividers[column] ?? "") ? padding + cell : cell + padding;
  };
  const underline = widths.map((width) => "-".repeat(width));
  const lines = grid.toSpliced(1, 0, underline).map((row) => row.map(align).join(COLUMN_GAP).trimEnd());
  return codeBlock(lines.join("\n"));
}

function withoutMarkup(cell: string): string {
  return spans(withoutBold(cell))
    .map(({ source, code }) => code ?? source)
    .join("");
}

function asList(header: Row, rows: readonly Row[]): string {
  const labels = header.map((cell) => (cell.length > LONGEST_LABEL ? "" : bold(renderInline(cell))));
  const labelledColumns = new Set<number>();
  const items = rows.map((row) => {
    const fields = row.flatMap((cell, column) => {
      if (cell === "") return [];
      if (!labels[column]) return [renderInline(cell)];
      labelledColumns.add(column);
      return [`${labels[column]}: ${renderInline(cell)}`];
    });
    return fields.map((field, index) => (index === 0 ? `- ${field}` : `  - ${field}`)).join("\n");
  });
  const isHeaderShown = header.every((cell, column) => cell === "" || labelledColumns.has(column));
  const title = isHeaderShown ? "" : header.map((cell) => bold(renderInline(cell))).join(" · ");
  return [title, ...items].filter((line) => line !== "").join("\n");
}
