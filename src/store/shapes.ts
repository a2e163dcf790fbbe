import { z } from "zod";

const text = z.string();
const number = z.number();
const texts = z.array(text);
const anyObject = z.custom<object>((value) => typeof value === "object" && value !== null);
const kind = <const Kind extends string, Fields extends z.ZodRawShape>(name: Kind, fields: Fields) =>
  z.object({ kind: z.literal(name), ...fields });

const place = z.object({ channelId: text });
const person = z.object({ id: text, name: text });
const usage = z.object({ input: number, output: number, cached: number, usd: number });
const status = z.enum(["success", "error", "timeout", "unknown"]);

const session = z.object({
  key: text,
  worker: text,
  agentId: text,
  depth: number,
  lineage: texts,
  origin: place,
  startedBy: text,
  createdAt: number,
  firstEntry: number,
  usage,
  treeUsd: number,
});

const review = z.object({ id: text, changeId: text, authorKey: text, tree: text, place, reviewer: anyObject });

const part = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "reasoning"]), text }),
  z.object({ type: z.literal("tool-call"), id: text, name: text }),
]);
const image = z.object({ blobId: text, name: text, mediaType: text });
const entry = z.discriminatedUnion("kind", [
  kind("prompt", {
    turnId: text,
    at: number,
    messages: z.array(z.object({ mailId: text, text, images: z.array(image) })),
  }),
  kind("assistant", { parts: z.array(part) }),
  kind("tool-result", { callId: text, name: text, text }),
  kind("cut", { keepFrom: number }),
  kind("end", { at: number, status }),
  kind("activity", { title: text }),
  kind("late-text", { text }),
  kind("briefing", { text }),
  z.object({
    kind: z.enum(["tool-start", "hand-over", "tool-results-capped", "no-images", "resumed", "parked", "erased"]),
  }),
  // Only the migration to format 3 reads this one.
  z.object({ kind: z.literal("squeeze") }),
]);

const run = z.object({
  id: text,
  sessionKey: text,
  worker: text,
  requester: z.discriminatedUnion("kind", [kind("person", { person, place }), kind("session", { key: text })]),
  payer: text,
  title: text,
  createdAt: number,
  timeoutMs: number,
  pausedMs: number,
  usage,
  outcome: z.object({ status, result: text, endedAt: number }).optional(),
});

const race = z.object({
  id: text,
  worker: text,
  place,
  by: person,
  title: text,
  baseCommit: text,
  entrants: z.array(z.object({ name: text, sessionKey: text, runId: text, score: z.object({ usage }) })),
});

/** What each table's records cannot do without. A row that does not fit is damaged. */
export const SHAPES = {
  meta: number,
  sessions: session,
  entries: entry,
  blobs: text,
  directory: texts,
  mail: z.object({
    id: text,
    sessionKey: text,
    kind: text,
    text,
    at: number,
    payer: text,
    worker: text,
    order: number,
  }),
  seen: z.literal(true),
  spawns: z.object({ worker: text, session }),
  runs: run,
  tasks: run,
  questions: z.object({ id: text, sessionKey: text, worker: text, place, question: anyObject, askedAt: number }),
  answers: z.object({ decision: text }),
  deletions: z.object({ key: text, worker: text }),
  deleted: z.object({ key: text, createdAt: number }),
  copies: z.object({ key: text, sources: texts }),
  resting: z.object({ key: text, worker: text, since: number }),
  spending: z.record(text, usage),
  workers: number,
  usageLimits: z.object({
    ...{ id: text, worker: text, login: anyObject, text, since: number, refusals: number },
    waiters: z.array(z.object({ sessionKey: text, place, payer: text })),
  }),
  planUsage: z.object({ id: text, worker: text, harness: text, at: number, meters: z.array(anyObject) }),
  bindings: z.object({ sessionKey: text, worker: text, place, boundAt: number, activeAt: number, timers: anyObject }),
  timers: anyObject,
  schedules: z.object({ id: text, task: text, timezone: text, nextAt: number, place, creator: person }),
  taskRecords: z.object({
    ...{ id: text, worker: text, sessionKey: text, state: text, since: number, observed: anyObject },
    card: z.object({ number, revision: number, shownRevision: number }),
    worktree: z.object({ path: text, repository: text, branch: text, base: text }),
    from: text,
    tree: text,
    size: z.object({ files: number, added: number, removed: number, largest: z.array(anyObject) }),
    steps: z.array(z.object({ before: text, after: text })),
    applied: number,
    sessions: z.array(z.object({ key: text })),
  }),
  collisions: z.object({
    tasks: z.record(text, z.object({ from: text, tree: text })),
    collisions: z.array(z.object({ between: texts, files: z.object({ first: texts, count: number }) })),
  }),
  baseUpdates: z.object({ id: text, worker: text, sessionKey: text, by: person, place, branch: text, commit: text }),
  ships: z.object({ id: text, how: text, worker: text, sessionKey: text, tree: text, place, approver: person }),
  shipments: z.object({ id: text, project: text, commit: text, approver: person, askedBy: person, at: number }),
  merges: z.object({
    ...{ id: text, worker: text, project: text, branch: text, commit: text, by: person, askedBy: person, place },
    card: z.object({ key: text, places: z.array(place) }),
  }),
  mergeWatches: z.object({ id: text, worker: text, since: number }),
  commitMessages: text,
  reviews: review,
  openReviews: review,
  changeReviews: z.object({ latestId: text.optional() }),
  keptWork: z.object({ id: text, worker: text, until: number }),
  changes: z.object({
    id: text,
    worktree: anyObject,
    size: anyObject,
    steps: z.array(anyObject),
    sessions: z.array(anyObject),
  }),
  dueChanges: anyObject,
  races: race,
  settledRaces: race,
  taskResults: z.object({ id: text, project: text, agent: text, usage: z.record(text, usage) }),
  moves: z.object({ id: text, sessionKey: text, at: place, memberId: text, opensAt: number }),
  outbox: z.object({ id: text, place, body: z.object({ kind: text }), at: number, order: number }),
  slots: z.object({ generation: number, messages: z.array(z.object({ id: text, digest: text })) }),
  accessGrants: z.object({ id: text, kind: z.enum(["user", "role"]), name: text, as: z.enum(["member", "approver"]) }),
  audit: z.object({ id: text, at: number, order: number, action: text, userId: text, place, audiences: texts }),
  rules: z.object({ id: text, folder: text, command: text, audiences: texts, by: person, at: number }),
  ruleOffers: z.object({ id: text, folder: text, command: text, audiences: texts }),
  projects: z.object({ id: text, source: text, channels: texts, copy: texts, network: texts, sandbox: z.boolean() }),
  projectWorkers: text,
  projectTrials: z.object({ projectId: text, worker: text, place, startedBy: text, startedAt: number }),
  unconfined: z.object({ scopeId: text, by: person, at: number }),
  pullRequests: z.object({
    ...{ id: text, worker: text, project: text, sessionKey: text, worktree: anyObject, place, branch: text },
    ...{ shared: anyObject, activeAt: number, handled: texts, wakes: anyObject, fixTurns: texts },
  }),
  triggers: z.object({ starts: z.array(z.object({ messageId: text, at: number })), toldAt: z.record(text, number) }),
  lastSent: text,
  watermarks: number,
};

export type Shapes = { [Name in keyof typeof SHAPES]: z.input<(typeof SHAPES)[Name]> };
