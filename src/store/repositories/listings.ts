import type { Session, Worktree } from "../../domain/session.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Tables } from "../tables.ts";

/** Sorts after every other character. */
const LAST_CHARACTER = "\u{10ffff}";

/** Sessions by anything but their key. Each costs what it finds, however many are stored. */
export function listingsRepository({ sessions }: Tables, catalog: Catalog) {
  const load = async (ids: string[]): Promise<Session[]> =>
    (await sessions.getMany([...new Set(ids)])).flatMap((session) => session ?? []);

  /** One query for each audience, since only then does an index give the rows in order. */
  async function loadFor(audiences: string[], select: (audience: string) => Promise<string[]>): Promise<Session[]> {
    return load((await Promise.all(audiences.map(select))).flat());
  }

  return {
    /** The newest spawned sessions of each of these audiences, newest first. */
    async latestFor(audiences: string[], limit: number): Promise<Session[]> {
      const found = await loadFor(audiences, (audience) =>
        catalog.select("catalog_spawns", "id", `audience = ? ORDER BY created_at DESC LIMIT ${limit}`, audience),
      );
      return found.sort((a, b) => b.createdAt - a.createdAt);
    },
    /** The spawned sessions with a name that starts so, in lower case. Whole matches come before `limit` cuts. */
    namedFor(audiences: string[], start: string, limit: number): Promise<Session[]> {
      const clauses = `audience = ? AND name BETWEEN ? AND ? ORDER BY name LIMIT ${limit}`;
      return loadFor(audiences, (audience) =>
        catalog.select("catalog_names", "id", clauses, audience, start, start + LAST_CHARACTER),
      );
    },
    /** The newest of all. A `channel` session is a channel's or a DM's own. */
    latest: async (kind: "spawned" | "channel", limit: number): Promise<Session[]> =>
      load(await catalog.select("catalog_sessions", "id", `kind = ? ORDER BY created_at DESC LIMIT ${limit}`, kind)),
    /** All that a session spawned itself, newest first. */
    childrenOf: async (key: string): Promise<Session[]> =>
      load(await catalog.select("catalog_sessions", "id", "parent = ? ORDER BY created_at DESC", key)),
    /** The newest in the trees of a channel's or a DM's session. */
    latestUnder: async (key: string, limit: number): Promise<Session[]> =>
      load(await catalog.select("catalog_sessions", "id", `root = ? ORDER BY created_at DESC LIMIT ${limit}`, key)),
    /** The sessions of a project's tasks that are not archived. */
    openInProject: async (worker: string, project: string): Promise<Session[]> =>
      load(await catalog.select("catalog_open_tasks", "id", "project = ? AND worker = ?", project, worker)),
    inWorktree: async (worker: string, { path }: Worktree): Promise<Session[]> =>
      load(await catalog.select("catalog_sessions", "id", "worktree = ? AND worker = ?", path, worker)),
    /** For each of these branches that a session has: its private thread or DM, or "" if all that have it are public. */
    async placesOfBranches(checkout: string, branches: string[]): Promise<Map<string, string>> {
      const clauses = `checkout = ? AND branch IN (${branches.map(() => "?")}) ORDER BY length(place), place`;
      const rows = await catalog.select("catalog_branches", "branch || ' ' || place", clauses, checkout, ...branches);
      return new Map(rows.map((row) => row.split(" ")).map(([branch = "", place = ""]) => [branch, place]));
    },
    /** Oldest first, and one at a time, as they may be all. */
    async *archivedBefore(worker: string, time: number): AsyncIterable<Session> {
      const clauses = "worker = ? AND archived_at < ? ORDER BY archived_at";
      for (const id of await catalog.select("catalog_archived", "id", clauses, worker, time)) yield* await load([id]);
    },
  };
}
