import { idFrom } from "../../base/ids.ts";
import type { Secrets } from "../../base/secrets.ts";
import { head } from "../../base/text.ts";
import { audiencesOf } from "../../domain/audience.ts";
import { type Entry, textOf } from "../../domain/entry.ts";
import { nameOf, type Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { isSilent } from "../../domain/silence.ts";
import type { Passage } from "../../store/text-index/driver.ts";
import { indexTermsOf, lineOf, wordsOf } from "./words.ts";

/** A passage ends with the message that takes it past this. */
const PASSAGE_CHARS = 20_000;
const MESSAGE_CHARS = 50_000;
/** PostgreSQL takes at most 1 MB of terms for a row. */
const MOST_TERM_BYTES = 500_000;
/** The lines that Bobbin puts around a message for the agent. */
const HEADING = /^\[(From .*|Subagent Task|Scheduled Task|File saved at .*)\]$/gm;

/** No word has a `§`, so no query can name an audience. */
export const audienceTermOf = (audience: string): string => `§${idFrom(audience)}`;

/** If it changes, all of the session's passages are out of date. */
export const headingOf = (session: Session): string =>
  idFrom(session.createdAt, nameOf(session), ...audiencesOf(session));

/** What people and the agent said. Thoughts, tools and sub-agents' reports are left out. */
function saidIn(entry: Entry): string[] {
  if (entry.kind === "prompt")
    return entry.messages.flatMap(({ kind, text }) => (kind === "announce" ? [] : text.replace(HEADING, "")));
  if (entry.kind === "assistant") return isSilent(textOf(entry)) ? [] : [textOf(entry)];
  return entry.kind === "late-text" ? [entry.text] : [];
}

/** The first line of each passage is the session's name. `entries` begin at `from`. */
export async function* passagesOf(
  session: Session,
  entries: AsyncIterable<[index: number, entry: Entry]>,
  from: number,
  secrets: Secrets,
): AsyncGenerator<Passage> {
  const name = secrets.hide(nameOf(session));
  let [start, said] = [from, ""];
  for await (const [index, entry] of entries) {
    for (const text of saidIn(entry)) said += `\n${head(secrets.hide(text), MESSAGE_CHARS)}`;
    if (said.length < PASSAGE_CHARS) continue;
    yield passageOf(session, start, name + said);
    [start, said] = [index + 1, ""];
  }
  if (said || start === 0) yield passageOf(session, start, name + said);
}

function passageOf(session: Session, start: number, text: string): Passage {
  // PostgreSQL refuses NUL and half a surrogate pair.
  const lines = text
    .replace(/[\0\p{Cs}]/gu, " ")
    .split("\n")
    .filter((line, at) => at === 0 || line.trim());
  const words = lines.map(wordsOf);
  const terms = new Set([
    ...audiencesOf(session).map(audienceTermOf),
    ...[...new Set(words.flat())].flatMap(indexTermsOf),
  ]);
  let bytes = 0;
  return {
    id: sessionIdOf(session.key),
    start,
    at: session.lastTurnAt ?? session.createdAt,
    heading: headingOf(session),
    said: lines.join("\n"),
    words: words.map(lineOf).join("\n"),
    terms: [...terms].filter((term) => {
      bytes += Buffer.byteLength(term);
      return bytes <= MOST_TERM_BYTES;
    }),
  };
}
