import { Refusal } from "../base/errors.ts";

export const MOST_ENTRANTS = 4;

/** No agent's or model's name holds a space or a quote, so whatever people put between two names parts them. */
export function splitNames(typed: string): string[] {
  return typed.split(/[\s,;，、"'`“”‘’]+/).filter(Boolean);
}

export function parseEntrants(typed: string): string[] {
  const names = splitNames(typed);
  if (names.length >= 2 && names.length <= MOST_ENTRANTS) return names;
  throw new Refusal(
    `A race takes two to four agents, and \`agents\` names ${names.length}. Separate them with commas, such as \`claude, codex\`.`,
  );
}
