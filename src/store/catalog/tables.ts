import { audiencesOf } from "../../domain/audience.ts";
import type { AuditEntry } from "../../domain/audit.ts";
import type { Run } from "../../domain/run.ts";
import { namesOf, privatePlaceOf, type Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { isUnfinished, type Task } from "../../domain/task.ts";
import { statusOf } from "../../domain/task-status.ts";
import type { Copy } from "../schema.ts";
import type { CatalogTable } from "./schema.ts";

const spawnAudiencesOf = (session: Session): string[] => (session.depth > 0 ? audiencesOf(session) : []);

/** A plain spawn's worktree counts as a task once it holds a change. Until then its runs are listed. */
const isListed = ({ project, size, merged, removed }: Task): boolean =>
  Boolean(project || size.files > 0 || merged || removed?.by);

const isDone = (task: Task): boolean => statusOf(task).section === "done";

const runsOf = (source: "runs" | "tasks"): CatalogTable => ({
  name: `catalog_${source}`,
  source,
  columns: { audience: "text" },
  indexes: ["audience"],
  async rowsOf({ sessionKey }: Run, { sessions }) {
    const session = await sessions.get(sessionIdOf(sessionKey));
    return session ? audiencesOf(session).map((audience) => ({ audience })) : [];
  },
});

/** Raise it when a `rowsOf` changes. A change of names, columns or indexes is noticed without it. */
export const ROWS_VERSION = 1;

/** To list or search something new, add a table here and query it from a repository. The next start fills it. */
export const CATALOG_TABLES: CatalogTable[] = [
  {
    name: "catalog_sessions",
    source: "sessions",
    columns: { kind: "text", created_at: "bigint", worker: "text", worktree: "text", parent: "text", root: "text" },
    indexes: ["kind, created_at", "worktree", "parent", "root, created_at"],
    rowsOf: ({ depth, createdAt, worker, worktree, lineage, spawnedUnder }: Session) => [
      {
        kind: depth > 0 ? "spawned" : "channel",
        created_at: createdAt,
        worker,
        worktree: worktree?.path ?? "",
        parent: lineage[0] ?? "",
        root: spawnedUnder ?? "",
      },
    ],
  },
  {
    name: "catalog_spawns",
    source: "sessions",
    columns: { audience: "text", created_at: "bigint" },
    indexes: ["audience, created_at"],
    rowsOf: (session: Session) =>
      spawnAudiencesOf(session).map((audience) => ({ audience, created_at: session.createdAt })),
  },
  {
    name: "catalog_names",
    source: "sessions",
    columns: { audience: "text", name: "text" },
    indexes: ["audience, name"],
    rowsOf: (session: Session) =>
      spawnAudiencesOf(session).flatMap((audience) => namesOf(session).map((name) => ({ audience, name }))),
  },
  {
    name: "catalog_agent_sessions",
    source: "sessions",
    columns: { audience: "text", agent_session: "text" },
    indexes: ["audience"],
    rowsOf(session: Session) {
      const id = session.acp?.sessionId;
      return id ? spawnAudiencesOf(session).map((audience) => ({ audience, agent_session: id })) : [];
    },
  },
  {
    name: "catalog_archived",
    source: "sessions",
    columns: { worker: "text", archived_at: "bigint" },
    indexes: ["worker, archived_at"],
    rowsOf: ({ worker, archivedAt }: Session) => (archivedAt ? [{ worker, archived_at: archivedAt }] : []),
  },
  {
    name: "catalog_open_tasks",
    source: "sessions",
    columns: { project: "text", worker: "text" },
    indexes: ["project"],
    rowsOf: ({ project, worker, archivedAt }: Session) => (project && !archivedAt ? [{ project, worker }] : []),
  },
  {
    name: "catalog_copies",
    source: "copies",
    columns: { origin: "text" },
    indexes: ["origin"],
    rowsOf: ({ sources }: Copy) => sources.map((key) => ({ origin: sessionIdOf(key) })),
  },
  {
    name: "catalog_branches",
    source: "sessions",
    columns: { checkout: "text", branch: "text", place: "text" },
    indexes: ["checkout, branch"],
    rowsOf(session: Session) {
      const { worktree } = session;
      if (!worktree) return [];
      return [{ checkout: worktree.repository, branch: worktree.branch, place: privatePlaceOf(session) ?? "" }];
    },
  },
  {
    name: "catalog_unfinished_tasks",
    source: "taskRecords",
    columns: { worker: "text" },
    indexes: ["worker"],
    rowsOf: (task: Task) => (isUnfinished(task) ? [{ worker: task.worker }] : []),
  },
  {
    name: "catalog_live_tasks",
    source: "taskRecords",
    columns: { session: "text" },
    indexes: [],
    rowsOf: (task: Task) => (isListed(task) && !isDone(task) ? [{ session: sessionIdOf(task.sessionKey) }] : []),
  },
  {
    // Apart from the tasks, as a transfer or a move to a private thread writes only the session.
    name: "catalog_worktree_audiences",
    source: "sessions",
    columns: { audience: "text" },
    indexes: [],
    rowsOf: (session: Session) => (session.worktree ? audiencesOf(session).map((audience) => ({ audience })) : []),
  },
  {
    name: "catalog_done_tasks",
    source: "taskRecords",
    columns: { audience: "text", done_at: "bigint" },
    indexes: ["audience, done_at"],
    async rowsOf(task: Task, { sessions }) {
      const session = isListed(task) && isDone(task) && (await sessions.get(sessionIdOf(task.sessionKey)));
      return session ? audiencesOf(session).map((audience) => ({ audience, done_at: task.since })) : [];
    },
  },
  {
    name: "catalog_task_threads",
    source: "taskRecords",
    columns: { thread: "text", created_at: "bigint" },
    indexes: ["thread, created_at"],
    rowsOf: (task: Task) =>
      task.sessions.flatMap(({ place }) =>
        isListed(task) && place?.parentId ? [{ thread: place.channelId, created_at: task.createdAt }] : [],
      ),
  },
  {
    name: "catalog_done_runs",
    source: "tasks",
    columns: { audience: "text", done_at: "bigint" },
    indexes: ["audience, done_at"],
    async rowsOf({ sessionKey, outcome, createdAt }: Run, { sessions }) {
      const session = await sessions.get(sessionIdOf(sessionKey));
      // A project's task stands for its own runs.
      if (!session || (session.project && session.worktree) || session.reviewId) return [];
      return audiencesOf(session).map((audience) => ({ audience, done_at: outcome?.endedAt ?? createdAt }));
    },
  },
  runsOf("runs"),
  runsOf("tasks"),
  {
    name: "catalog_audit",
    source: "audit",
    columns: { audience: "text", created_at: "bigint" },
    indexes: ["audience, created_at"],
    rowsOf: ({ audiences, at }: AuditEntry) => audiences.map((audience) => ({ audience, created_at: at })),
  },
];
