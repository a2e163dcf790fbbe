import { withoutSession, withoutTypedWords } from "../../domain/audit.ts";
import type { Entry } from "../../domain/entry.ts";
import { isModelEntry } from "../../domain/history.ts";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { eraseInherited } from "../repositories/copies.ts";
import { UNCOMPACTED_KEY } from "../repositories/deletions.ts";
import type { Table } from "../table.ts";
import type { Tables } from "../tables.ts";
import { entriesFrom } from "../transcript.ts";

/** Earlier formats did not record whose words a session had copied, and their deletions left those words behind. */
export async function followDeletions(tables: Tables): Promise<void> {
  const sessions = await tables.sessions.values();
  await recordForks(tables, sessions);
  await recordReviewers(tables, sessions);

  const stored = new Map(sessions.map((session) => [session.key, session]));
  const cleaned = (await tables.audit.values()).flatMap((entry): [string, typeof entry][] => {
    const isOfDeleted = entry.session && !stored.has(entry.session.key);
    const clean = withoutTypedWords(isOfDeleted ? withoutSession(entry) : entry);
    return clean === entry ? [] : [[entry.id, clean]];
  });
  await tables.audit.setMany(cleaned);
  if (sessions.length + cleaned.length > 0) await tables.meta.set(UNCOMPACTED_KEY, 0);
}

/** A fork's first entries are older than it is, and have the ids of their turns in the sessions that took them. */
async function recordForks({ entries, copies }: Tables, sessions: Session[]): Promise<void> {
  const forks = new Map<string, Inherited>();
  for (const session of sessions) {
    const inherited = session.depth > 0 && !session.acp && (await inheritedBy(entries, session));
    if (inherited && inherited.turnIds.length > 0) forks.set(session.key, inherited);
  }
  if (forks.size === 0) return;

  const takenIn = new Map<string, string>();
  for (const { key } of sessions) {
    for await (const [, entry] of entriesFrom(entries, key, forks.get(key)?.count ?? 0)) {
      if (entry.kind === "prompt" && !forks.get(key)?.turnIds.includes(entry.turnId)) takenIn.set(entry.turnId, key);
    }
  }
  for (const [key, { count, turnIds }] of forks) {
    const copy = { key, sources: [...new Set(turnIds.flatMap((id) => takenIn.get(id) ?? []))], entries: count };
    if (turnIds.every((id) => takenIn.has(id))) await copies.set(sessionIdOf(key), copy);
    else await eraseInherited(entries, copy);
  }
}

interface Inherited {
  count: number;
  turnIds: string[];
}

async function inheritedBy(table: Table<Entry>, { key, createdAt }: Session): Promise<Inherited> {
  const starts = new Map<string, number>();
  let count = 0;
  for await (const [index, entry] of entriesFrom(table, key, 0)) {
    if (entry.kind === "prompt" && entry.at >= createdAt) break;
    if (entry.kind === "cut" && index > 0) break;
    if (entry.kind !== "cut" && !isModelEntry(entry)) {
      // Only a turn of its own has such entries, so the clock was set back before that one.
      const [ownId = "", start = 0] = [...starts].at(-1) ?? [];
      starts.delete(ownId);
      count = start;
      break;
    }
    if (entry.kind === "prompt" && !starts.has(entry.turnId)) starts.set(entry.turnId, index);
    count = index + 1;
  }
  return { count, turnIds: [...starts.keys()] };
}

/** A review has the id of its reviewer's run. */
async function recordReviewers({ reviews, openReviews, copies }: Tables, sessions: Session[]): Promise<void> {
  const authors = new Map(
    [...(await reviews.values()), ...(await openReviews.values())].map((each) => [each.id, each.authorKey]),
  );
  for (const { key, lastRunId = "" } of sessions) {
    const author = authors.get(lastRunId);
    if (author) await copies.set(sessionIdOf(key), { key, sources: [author] });
  }
}
