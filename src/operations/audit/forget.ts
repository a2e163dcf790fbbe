import { DAY } from "../../base/clock.ts";
import { audiencesOf, threadAudience } from "../../domain/audience.ts";
import { type AuditEntry, DELETED_SESSION, withoutSession } from "../../domain/audit.ts";
import { nameOf, namesOf, type Session } from "../../domain/session.ts";
import type { Store } from "../../store/store.ts";

/** Replies cut a long name short. */
const NAME_CHARS = 20;

/** Replies also escape a name's punctuation. */
const lettersOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** Takes a session's words out of its own entries, and its name out of the commands that were aimed at it. */
export async function forgetInTrail({ audit }: Store, session: Session): Promise<void> {
  const names = [nameOf(session), ...namesOf(session)].map(lettersOf).filter(Boolean);
  const isNamedIn = (reply: string): boolean =>
    names.some((name) => lettersOf(reply).includes(name.slice(0, NAME_CHARS)));
  const isAimedAt = (target: string): boolean => names.some((name) => name.startsWith(lettersOf(target)));

  function cleaned(entry: AuditEntry): AuditEntry {
    const clean = entry.session?.key === session.key ? withoutSession(entry) : entry;
    // A channel's own session is named after its agent, which nobody said.
    if (session.depth === 0 || (clean.action !== "command" && clean.action !== "button")) return clean;
    const { options, reply } = clean;
    const isTarget = options?.target !== undefined && isAimedAt(options.target);
    if (isTarget) return { ...clean, options: { ...options, target: DELETED_SESSION }, reply: undefined };
    return reply && isNamedIn(reply) ? { ...clean, reply: undefined } : clean;
  }

  // The act that spawned it began before it did.
  const since = session.createdAt - DAY;
  // A move or a transfer changes who reaches it. Its own entries tell who did before.
  const own = (await audit.listFor([threadAudience(session.key)], since)).filter(
    (entry) => entry.session?.key === session.key,
  );
  const audiences = new Set([...audiencesOf(session), ...own.flatMap((entry) => entry.audiences)]);
  const entries = await audit.listFor([...audiences], since);
  await audit.saveAll(entries.map(cleaned).filter((entry, index) => entry !== entries[index]));
}
