import { historyOf } from "../../domain/history.ts";
import type { Session } from "../../domain/session.ts";
import type { Store } from "../../store/store.ts";

/** Begins the child's transcript with another session's conversation. It is safe to repeat. */
export async function forkTranscript(
  { sessions, copies, deletions }: Store,
  fromKey: string,
  child: Session,
): Promise<void> {
  const source = await sessions.find(fromKey);
  if (!source) return;
  const { summary, entries } = historyOf(await sessions.transcriptOf(source));
  const inherited = summary ? [{ kind: "cut" as const, keepFrom: 0, summary }, ...entries] : entries;
  if (inherited.length === 0) return;
  const earlier = await copies.find(fromKey);
  const copy = { key: child.key, sources: [fromKey, ...(earlier?.sources ?? [])], entries: inherited.length };
  await copies.save(copy);
  const transcript = await sessions.transcriptOf(child);
  await transcript.appendAll(inherited.slice(transcript.length));
  // A deletion that began meanwhile may have looked for forks too early.
  if (await deletions.covers(source)) await copies.erase(copy);
}
