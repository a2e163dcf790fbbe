import { Refusal } from "../base/errors.ts";
import { quote, unquote } from "../base/text.ts";
import { nameOf, namesOf, type Session } from "./session.ts";
import { sessionIdOf } from "./session-keys.ts";

const CANDIDATES_SHOWN = 8;

/** Discord sends a suggestion's text in place of its value once the command has been edited. */
const SUGGESTION = /^\d+\. (.+) · [^·]+$/;

/** The session that `typed` names: by number in `sessions`, `last`, a name, a key, an id or a unique prefix. */
export function matchTarget(sessions: Session[], typed: string): Session | undefined {
  const target = unquote(typed).toLowerCase().replace(SUGGESTION, "$1");
  if (!target) return undefined;
  if (target === "last") return sessions.toSorted((a, b) => b.createdAt - a.createdAt)[0];
  const number = /^#?(\d{1,4})$/.exec(target)?.[1];
  const numbered = number && sessions[Number(number) - 1];
  if (numbered) return numbered;

  const exact = sessions.filter((session) => [...namesOf(session), ...idsOf(session)].includes(target));
  const startingWith = (wordsOf: (session: Session) => string[]): Session[] =>
    sessions.filter((session) => wordsOf(session).some((word) => word.startsWith(target)));
  // A list number that is out of range must not pass for the start of an id, nor `de` for anything but `deploy`.
  const readings = number ? [exact] : [exact, startingWith(namesOf), startingWith(idsOf)];
  const matches = readings.find((found) => found.length > 0) ?? [];
  if (matches.length <= 1) return matches[0];

  // Not a Markdown list, which Discord would number afresh.
  const lines = matches
    .slice(0, CANDIDATES_SHOWN)
    .map((session) => `#${sessions.indexOf(session) + 1} ${quote(nameOf(session))}`);
  throw new Refusal(`${quote(typed, 60)} fits ${matches.length} sessions. Give one's number:\n${lines.join("\n")}`);
}

function idsOf({ key, lastRunId }: Session): string[] {
  return [key, key.split(":").at(-1), sessionIdOf(key), lastRunId].flatMap((id) => id?.toLowerCase() ?? []);
}
