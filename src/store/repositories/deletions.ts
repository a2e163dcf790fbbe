import type { Post } from "../../domain/post.ts";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Database } from "../database.ts";
import type { Deletion } from "../schema.ts";
import type { Supervisor } from "../table.ts";
import type { Tables } from "../tables.ts";
import { formsKeyOf } from "./questions.ts";

/** In `meta`, from a deletion until the next compaction: a number that each deletion changes. */
export const UNCOMPACTED_KEY = "uncompacted";

function sessionKeyOf({ from, body }: Post): string | undefined {
  if (body.kind === "announce") return body.run.sessionKey;
  return body.kind === "question" ? body.asked.sessionKey : from?.sessionKey;
}

/** Deletions of sessions: those under way, and the marks that keep a restore from undoing the others. */
export function deletionsRepository(tables: Tables, catalog: Catalog, database: Database) {
  const { deletions, deleted, outbox, schedules, answers, directory, meta } = tables;
  return {
    list: (): Promise<Deletion[]> => deletions.values(),
    save: (deletion: Deletion): Promise<void> => deletions.set(sessionIdOf(deletion.key), deletion),
    // A channel's next session has the same key.
    /** Whether the session is deleted, or is being deleted. */
    covers: async ({ key, createdAt }: Pick<Session, "key" | "createdAt">): Promise<boolean> =>
      createdAt <= ((await deleted.get(sessionIdOf(key)))?.createdAt ?? -1),
    markDeleted: ({ key, createdAt }: Pick<Session, "key" | "createdAt">): Promise<void> =>
      deleted.set(sessionIdOf(key), { key, createdAt }),
    /** Removes the session's unsent posts, its schedules, and what people typed into its forms. */
    async removeLeftovers(key: string): Promise<void> {
      await outbox.delete(...(await outbox.values()).flatMap((post) => (sessionKeyOf(post) === key ? post.id : [])));
      await schedules.delete(
        ...(await schedules.values()).flatMap(({ id, sessionKey }) => (sessionKey === key ? id : [])),
      );
      await answers.delete(...((await directory.get(formsKeyOf(key))) ?? []));
      await directory.delete(formsKeyOf(key));
    },
    /** The catalog drops the session's name now, and not at the next listing. */
    async finish(sessionKey: string): Promise<void> {
      await catalog.update();
      await meta.set(UNCOMPACTED_KEY, Math.random());
      await deletions.delete(sessionIdOf(sessionKey));
    },
    /** Clears what deleted rows have left in the database's log and full-text index. */
    shred: async (): Promise<void> => database.shred?.(),
  };
}

/** Rewrites the database if a session was deleted since the last time. A failure is no outage: it waits for the next. */
export async function compactIfDue({ meta }: Tables, database: Database, { reportDamage }: Supervisor): Promise<void> {
  const due = await meta.get(UNCOMPACTED_KEY);
  if (due === undefined) return;
  const setAside = await database.compact();
  if (setAside.length > 0) {
    reportDamage(
      `Deleted sessions may last in the damaged tables ${setAside.join(", ")}. docs/operating.md says how to drop them.`,
    );
  }
  if ((await meta.get(UNCOMPACTED_KEY)) === due) await meta.delete(UNCOMPACTED_KEY);
}
