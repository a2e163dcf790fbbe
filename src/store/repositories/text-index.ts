import { z } from "zod";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Mark } from "../catalog/schema.ts";
import type { Database } from "../database.ts";
import { isDamage } from "../failures.ts";
import type { Supervisor } from "../table.ts";
import type { Tables } from "../tables.ts";
import { PASSAGES, type Passage, TEXT_MARKS } from "../text-index/driver.ts";

const markRows = z.array(z.object({ id: z.string(), stamp: z.string() }));
const lastRows = z.array(z.object({ id: z.string(), start: z.number(), heading: z.string() }));
const matchRows = z.array(z.object({ id: z.string(), start: z.number(), words: z.string() }));
const saidRows = z.array(z.object({ said: z.string() }));

export type Match = Pick<Passage, "id" | "start" | "words">;

/** A session whose passages may be out of date. */
export interface ChangedSession {
  mark: Mark;
  /** Absent once it is deleted. */
  session?: Session;
  lastPassage?: Pick<Passage, "start" | "heading">;
}

/**
 * The database's full-text index over what was said in sessions. The first search makes it, so until then it costs
 * nothing. A failure here is not retried as an outage is: no turn should wait for an index.
 */
export function textIndexRepository(
  { sessions }: Tables,
  { textIndex: driver, catalog: { prefix, select } }: Database,
  { reportDamage }: Supervisor,
) {
  async function repairing<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!isDamage(error)) throw error;
      await driver.install();
      reportDamage("The search index had a damaged page, and is built anew from the transcripts.");
      return work();
    }
  }

  return {
    /** Where `work` meets a damaged page, the index is emptied and `work` runs again. */
    repairing,
    async installIfMissing(): Promise<void> {
      if (!(await driver.isInstalled())) await driver.install();
    },
    async listChanged(limit: number): Promise<ChangedSession[]> {
      const marks = markRows.parse(
        await select(`SELECT id, stamp FROM ${prefix}${TEXT_MARKS} ORDER BY id LIMIT ${limit}`, []),
      );
      if (marks.length === 0) return [];
      const ids = marks.map(({ id }) => id);
      const latest = `SELECT id, start, heading FROM ${prefix}${PASSAGES} WHERE id IN (${ids.map(() => "?")}) ORDER BY start`;
      const lastPassages = new Map(lastRows.parse(await select(latest, ids)).map((row) => [row.id, row]));
      const found = await sessions.getMany(ids);
      return marks.map((mark, at) => ({ mark, session: found[at], lastPassage: lastPassages.get(mark.id) }));
    },
    apply: driver.apply,
    /** The newest passages that have each of `all`, and one of `any`. */
    find: async (all: string[], any: string[], limit: number): Promise<Match[]> =>
      matchRows.parse(await driver.find(all, any, limit)),
    async saidIn({ id, start }: Match): Promise<string> {
      const rows = await select(`SELECT said FROM ${prefix}${PASSAGES} WHERE id = ? AND start = ?`, [id, start]);
      return saidRows.parse(rows)[0]?.said ?? "";
    },
    remove: (sessionKey: string): Promise<void> => repairing(() => driver.remove(sessionIdOf(sessionKey))),
  };
}
