import type { CardPart } from "./card.ts";

/** Discord's limit for a message. A longer card would be split, and its buttons would stand apart from its warnings. */
const CARD_CHARS = 2000;

const LEFT_OUT = "-# Some details do not fit on this card.";

/**
 * The lines of a card's parts. While they are too long, the part that saves most by it gives its brief form, and then
 * the optional parts go, the last first.
 */
export function cardText(parts: CardPart[]): string {
  const shown = new Map(parts.map((part) => [part, part.lines ?? []]));
  let note: string[] = [];
  const text = (): string => [...shown.values(), note].flat().join("\n");
  const saving = ({ lines = [], brief = lines }: CardPart): number => lines.join().length - brief.join().length;
  for (const part of parts.toSorted((a, b) => saving(b) - saving(a))) {
    if (part.brief && text().length > CARD_CHARS) shown.set(part, part.brief);
  }
  for (const part of parts.toReversed()) {
    if (!part.isOptional || text().length <= CARD_CHARS) continue;
    shown.delete(part);
    note = [LEFT_OUT];
  }
  return text();
}

/** Lets a part lose its code block on a full card. */
export function withOptionalBlock(part: CardPart): CardPart {
  const { lines = [] } = part;
  const [start, end] = [lines.indexOf("```"), lines.lastIndexOf("```")];
  return start < 0 ? part : { ...part, brief: lines.toSpliced(start, end - start + 1) };
}

/** Lets a part lose its small print on a full card. */
export function withOptionalDetails(part: CardPart): CardPart {
  return { ...part, brief: part.lines?.filter((line) => !line.startsWith("-# ")) };
}

/** Lets a part lose its small print on a full card, and then all its lines. Its buttons stay. */
export function optional(part: CardPart): CardPart {
  return { ...withOptionalDetails(part), isOptional: true };
}
