import { Refusal } from "../../base/errors.ts";

export const MOST_ENTRANTS = 4;

const JOINER = /^(and|vs|versus|[&+|/])?$/i;

/** No agent's or model's name holds a space or a quote, or ends in a full stop. */
export function splitNames(typed: string): string[] {
  const words = typed.split(/[\s,;，、"'`“”‘’]+/).map((word) => word.replace(/\.$/, ""));
  return words.filter((word) => !JOINER.test(word));
}

export function parseEntrants(typed: string): string[] {
  const names = splitNames(typed);
  if (names.length >= 2 && names.length <= MOST_ENTRANTS) return names;
  throw new Refusal(
    `A race takes two to four agents, and \`agents\` names ${names.length}. Separate them with commas, such as \`claude, codex\`.`,
  );
}
