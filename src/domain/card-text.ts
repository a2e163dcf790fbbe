import type { CardPart } from "./card.ts";

/** Discord's limit for a message. A longer card would be split, and its buttons would stand apart from its warnings. */
const CARD_CHARS = 2000;

/** The lines of a card's parts. While they are too long, the part that saves most by it gives its brief form. */
export function cardText(parts: CardPart[]): string {
  const shortened = new Set<CardPart>();
  const text = (): string => parts.flatMap((part) => (shortened.has(part) ? part.brief : part.lines) ?? []).join("\n");
  const saving = ({ lines = [], brief = lines }: CardPart): number => lines.join().length - brief.join().length;
  for (const part of parts.filter((each) => saving(each) > 0).sort((a, b) => saving(b) - saving(a))) {
    if (text().length > CARD_CHARS) shortened.add(part);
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

/** Lets a part keep only its start on a full card. */
export function withFirstLines(amount: number, part: CardPart): CardPart {
  return { ...part, brief: part.lines?.slice(0, amount) };
}
