import { Refusal } from "../base/errors.ts";
import { quote, unquote } from "../base/text.ts";
import { nameOf, namesOf, type Session } from "./session.ts";
import { sessionIdOf } from "./session-keys.ts";

const CANDIDATES_SHOWN = 8;
const NUMBER = /^#?(\d{1,4})$/;

/** Discord sends a suggestion's text in place of its value once the command has been edited. */
const SUGGESTION = /^(?:\d+\.|older:) (.+) · [^·]+$/;

/**
 * The session that `typed` names: by number in `sessions`, `last`, a name, a key, an id or a unique prefix. Those that
 * are too old for the list have no number, and give way to a listed one that fits as well.
 */
export function matchTarget(sessions: Session[], typed: string, older: Session[] = []): Session | undefined {
  const target = plainTarget(typed);
  if (!target) return undefined;
  if (target === "last") return sessions.toSorted((a, b) => b.createdAt - a.createdAt)[0];
  const number = NUMBER.exec(target)?.[1];
  const numbered = number && sessions[Number(number) - 1];
  if (numbered) return numbered;

  const exact = (among: Session[]): Session[] =>
    among.filter((session) => [...namesOf(session), ...idsOf(session)].includes(target));
  const startingWith = (among: Session[], wordsOf: (session: Session) => string[]): Session[] =>
    among.filter((session) => wordsOf(session).some((word) => word.startsWith(target)));
  const whole = [exact(sessions), exact(older)];
  // A list number that is out of range must not pass for the start of an id, nor `de` for anything but `deploy`.
  const readings = number
    ? whole
    : [...whole, startingWith(sessions, namesOf), startingWith(older, namesOf), startingWith(sessions, idsOf)];
  const matches = readings.find((found) => found.length > 0) ?? [];
  if (matches.length <= 1) return matches[0];

  const areListed = matches.every((session) => sessions.includes(session));
  // Not a Markdown list, which Discord would number afresh.
  const handleOf = (session: Session): string =>
    areListed ? `#${sessions.indexOf(session) + 1}` : quote(sessionIdOf(session.key));
  const lines = matches.slice(0, CANDIDATES_SHOWN).map((session) => `${handleOf(session)} ${quote(nameOf(session))}`);
  const ask = areListed ? `${matches.length} sessions. Give one's number` : "several older sessions. Give one's id";
  throw new Refusal(`${quote(typed, 60)} fits ${ask}:\n${lines.join("\n")}`);
}

export const plainTarget = (typed: string): string => unquote(typed).toLowerCase().replace(SUGGESTION, "$1");

/** Whether a plain target may stand for a place in the list, which goes before any name. */
export const isPosition = (target: string): boolean => target === "last" || NUMBER.test(target);

function idsOf({ key, lastRunId }: Session): string[] {
  return [key, key.split(":").at(-1), sessionIdOf(key), lastRunId].flatMap((id) => id?.toLowerCase() ?? []);
}
