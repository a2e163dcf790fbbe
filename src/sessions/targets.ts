import { Refusal } from "../errors.ts";
import { quote, unquote } from "../text.ts";
import { sessionIdOf } from "./keys.ts";
import { nameOf, type Session } from "./session.ts";

const CANDIDATES_SHOWN = 8;

/** The session that `typed` names: by number in `sessions`, `last`, a name, a key, an id or a unique prefix. */
export function matchTarget(sessions: Session[], typed: string): Session | undefined {
  const target = unquote(typed).toLowerCase();
  if (!target) return undefined;
  if (target === "last") return sessions.toSorted((a, b) => b.createdAt - a.createdAt)[0];
  const number = /^#?(\d{1,4})$/.exec(target)?.[1];
  const numbered = number && sessions[Number(number) - 1];
  if (numbered) return numbered;

  const exact = sessions.filter((session) => namesOf(session).includes(target));
  // A list number that is out of range must not pass for the start of an id.
  const matches =
    exact.length > 0 || number
      ? exact
      : sessions.filter((session) => namesOf(session).some((name) => name.startsWith(target)));
  if (matches.length <= 1) return matches[0];

  const lines = matches
    .slice(0, CANDIDATES_SHOWN)
    .map((session) => `${sessions.indexOf(session) + 1}. ${quote(nameOf(session))}`);
  throw new Refusal(`${quote(typed, 60)} fits ${matches.length} sessions. Give one's number:\n${lines.join("\n")}`);
}

function namesOf(session: Session): string[] {
  const { key, taskName, label, lastRunId } = session;
  return [key, key.split(":").at(-1), sessionIdOf(key), taskName, label, lastRunId, nameOf(session)]
    .filter((name) => name !== undefined)
    .map((name) => name.toLowerCase());
}
