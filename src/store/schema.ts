import { DAY } from "../base/clock.ts";
import type { AccessGrant } from "../domain/access-grant.ts";
import type { AuditEntry } from "../domain/audit.ts";
import type { Binding, Timers } from "../domain/binding.ts";
import type { Findings } from "../domain/collision.ts";
import type { StandingRule } from "../domain/command-approval.ts";
import type { Entry } from "../domain/entry.ts";
import type { KeptWork } from "../domain/kept-work.ts";
import type { TaskResult } from "../domain/league.ts";
import type { WaitingMail } from "../domain/mail.ts";
import type { Merge, MergeWatch } from "../domain/merge.ts";
import type { Move } from "../domain/move.ts";
import type { Post } from "../domain/post.ts";
import type { Project, ProjectTrial } from "../domain/project.ts";
import type { PullRequest } from "../domain/pull-request.ts";
import type { Answer, AskedQuestion, RuleOffer } from "../domain/question.ts";
import type { Race } from "../domain/race.ts";
import type { ChangeReviews, Review } from "../domain/review.ts";
import type { Run } from "../domain/run.ts";
import type { Schedule } from "../domain/schedule.ts";
import type { Session } from "../domain/session.ts";
import type { Shipment } from "../domain/ship.ts";
import type { SpawnPlan } from "../domain/spawn.ts";
import type { Task } from "../domain/task.ts";
import type { TriggerActivity } from "../domain/trigger.ts";
import type { UnconfinedChoice } from "../domain/unconfined.ts";
import type { Usage } from "../domain/usage.ts";
import type { PlanUsage, UsageLimit } from "../domain/usage-limit.ts";
import type { RetiredTables } from "./retired-tables.ts";
import type { Shapes } from "./shapes.ts";

/** How long the records that make a replay harmless are kept. */
export const REPLAY_WINDOW = 30 * DAY;

/** The Discord messages that one part of a post became. */
export interface PostedMessages {
  /** Rises when a message is deleted, so that its successor gets a nonce of its own. */
  generation: number;
  /** The last `renewal` of its part. */
  renewal?: string;
  /** `digest` tells whether a message already shows what it should, and likewise for each of its `attachments`. */
  messages: { id: string; digest: string; attachments?: { id: string; digest: string }[] }[];
  /** A message that was about to be sent. Whether it arrived, only the channel's history after `after` can tell. */
  unconfirmed?: { page: number; digest: string; looks: string; after: string };
}

/** An unbound session that waits to be archived. */
export interface Resting {
  key: string;
  worker: string;
  since: number;
  atOnce?: boolean;
}

/** A session that is being deleted. */
export interface Deletion {
  key: string;
  worker: string;
}

/** A session that holds what was said in others. */
export interface Copy {
  key: string;
  /** The keys of those sessions. */
  sources: string[];
  /** How many of a fork's first entries it inherited. Unset: the whole session is about its source. */
  entries?: number;
}

/** Everything that Bobbin stores. A change to these shapes needs a migration in `format.ts`. */
export interface RecordTypes extends Omit<Shapes, keyof RetiredTables>, RetiredTables {
  meta: number;
  /** By session id. */
  sessions: Session;
  /** By session id and index. */
  entries: Entry;
  /** Base64, by id. */
  blobs: string;
  /** Short lists: who holds a coding agent's conversation, a session's last thread, a worker's folders. */
  directory: string[];
  /** Mail whose turn has not ended. */
  mail: WaitingMail;
  /** The ids of mail that is done with. */
  seen: true;
  /** Spawns that are under way. */
  spawns: SpawnPlan;
  /** Runs that are not yet announced. */
  runs: Run;
  /** Runs that are. */
  tasks: Run;
  /** Questions that are open. */
  questions: AskedQuestion;
  answers: Answer;
  /** By session id. */
  resting: Resting;
  /** By session id. */
  deletions: Deletion;
  /** By session id: the last session of each key that was deleted. */
  deleted: Pick<Session, "key" | "createdAt">;
  /** By session id. */
  copies: Copy;
  /** Usage by person, for one day on one worker. */
  spending: Record<string, Usage>;
  /** When each worker last started. */
  workers: number;
  /** By worker and login. */
  usageLimits: UsageLimit;
  /** By worker and coding agent. */
  planUsage: PlanUsage;
  /** By session id. */
  bindings: Binding;
  /** A channel's or a server's defaults, by its id. */
  timers: Timers;
  schedules: Schedule;
  /** Those that `/project add` made. */
  projects: Project;
  /** The worker that each project lives on. */
  projectWorkers: string;
  /** Those that are under way, by project. */
  projectTrials: ProjectTrial;
  /** By scope. */
  unconfined: UnconfinedChoice;
  triggers: TriggerActivity;
  /** The table `tasks` is older, and holds ended runs. */
  taskRecords: Task;
  keptWork: KeptWork;
  /** By worker and project. */
  collisions: Findings;
  shipments: Shipment;
  merges: Merge;
  mergeWatches: MergeWatch;
  /** Those that are followed, by the id of their change. */
  pullRequests: PullRequest;
  /** Races with something left to do. */
  races: Race;
  settledRaces: Race;
  /** By the change's id. */
  taskResults: TaskResult;
  reviews: Review;
  /** Those whose result is not yet shown. */
  openReviews: Review;
  /** By the change's id. */
  changeReviews: ChangeReviews;
  moves: Move;
  rules: StandingRule;
  /** What each Allow button would allow. */
  ruleOffers: RuleOffer;
  audit: AuditEntry;
  accessGrants: AccessGrant;
  /** Posts that are not yet in Discord. */
  outbox: Post;
  slots: PostedMessages;
  /** The id of the last message that was sent to each channel. */
  lastSent: string;
  /** For each server, and for all DMs, the time up to which messages are handled. */
  watermarks: number;
}

export type TableName = keyof RecordTypes;

export const TABLE_NAMES = [
  ...(["meta", "sessions", "entries", "blobs", "directory", "mail", "seen", "spawns", "runs", "tasks"] as const),
  ...(["questions", "answers", "resting", "spending", "workers", "bindings", "timers", "schedules"] as const),
  ...(["deletions", "moves", "outbox", "slots", "lastSent", "watermarks", "rules", "audit", "accessGrants"] as const),
  ...(["projects", "projectWorkers", "projectTrials", "unconfined", "triggers"] as const),
  ...(["ruleOffers", "collisions", "baseUpdates"] as const),
  ...([
    "changes",
    "dueChanges",
    "taskRecords",
    "keptWork",
    "ships",
    "shipments",
    "commitMessages",
    "pullRequests",
  ] as const),
  ...(["merges", "mergeWatches"] as const),
  ...(["races", "settledRaces", "taskResults"] as const),
  ...(["reviews", "openReviews", "changeReviews"] as const),
  ...(["usageLimits", "planUsage"] as const),
  ...(["deleted", "copies"] as const),
] satisfies TableName[];
