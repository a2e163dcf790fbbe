import { Catalog } from "./catalog/catalog.ts";
import type { Database } from "./database.ts";
import { migrate } from "./format.ts";
import { type AccessGrantsRepository, accessGrantsRepository } from "./repositories/access-grants.ts";
import { type AgentSessionsRepository, agentSessionsRepository } from "./repositories/agent-sessions.ts";
import { type AuditRepository, auditRepository } from "./repositories/audit.ts";
import { type BindingsRepository, bindingsRepository } from "./repositories/bindings.ts";
import { type BlobsRepository, blobsRepository } from "./repositories/blobs.ts";
import { type CollisionsRepository, collisionsRepository } from "./repositories/collisions.ts";
import { type CopiesRepository, copiesRepository } from "./repositories/copies.ts";
import { type DamageRepository, damageRepository } from "./repositories/damage.ts";
import { compactIfDue, type DeletionsRepository, deletionsRepository } from "./repositories/deletions.ts";
import { type KeptWorkRepository, keptWorkRepository } from "./repositories/kept-work.ts";
import { type ListingsRepository, listingsRepository } from "./repositories/listings.ts";
import { type MailRepository, mailRepository } from "./repositories/mail.ts";
import { type MovesRepository, movesRepository } from "./repositories/moves.ts";
import { type OutboxRepository, outboxRepository } from "./repositories/outbox.ts";
import { type ProjectsRepository, projectsRepository } from "./repositories/projects.ts";
import { type PullRequestsRepository, pullRequestsRepository } from "./repositories/pull-requests.ts";
import { type QuestionsRepository, questionsRepository } from "./repositories/questions.ts";
import { type RacesRepository, racesRepository } from "./repositories/races.ts";
import { type RestingRepository, restingRepository } from "./repositories/resting.ts";
import { type RestoringRepository, restoringRepository } from "./repositories/restoring.ts";
import { type ReviewsRepository, reviewsRepository } from "./repositories/reviews.ts";
import { type RulesRepository, rulesRepository } from "./repositories/rules.ts";
import { type RunsRepository, runsRepository } from "./repositories/runs.ts";
import { type SchedulesRepository, schedulesRepository } from "./repositories/schedules.ts";
import { type SentRepository, sentRepository } from "./repositories/sent.ts";
import { SessionsRepository } from "./repositories/sessions.ts";
import { type ShipmentsRepository, shipmentsRepository } from "./repositories/shipments.ts";
import { type SpawnsRepository, spawnsRepository } from "./repositories/spawns.ts";
import { type SpendingRepository, spendingRepository } from "./repositories/spending.ts";
import { type StrangersRepository, strangersRepository } from "./repositories/strangers.ts";
import { type TaskResultsRepository, taskResultsRepository } from "./repositories/task-results.ts";
import { type TasksRepository, tasksRepository } from "./repositories/tasks.ts";
import { type TextIndexRepository, textIndexRepository } from "./repositories/text-index.ts";
import { type TriggersRepository, triggersRepository } from "./repositories/triggers.ts";
import { type UnconfinedRepository, unconfinedRepository } from "./repositories/unconfined.ts";
import { type WatermarksRepository, watermarksRepository } from "./repositories/watermarks.ts";
import { type WorkersRepository, workersRepository } from "./repositories/workers.ts";
import type { TableName } from "./schema.ts";
import type { Supervisor } from "./table.ts";
import { createTables, pruneTables, type Tables } from "./tables.ts";

export type { Database } from "./database.ts";
export { type PostedMessages, REPLAY_WINDOW } from "./schema.ts";

/** All that the rest of Bobbin sees of the database: one repository for each subject. */
export interface Store {
  accessGrants: AccessGrantsRepository;
  agentSessions: AgentSessionsRepository;
  audit: AuditRepository;
  bindings: BindingsRepository;
  blobs: BlobsRepository;
  collisions: CollisionsRepository;
  copies: CopiesRepository;
  damage: DamageRepository;
  deletions: DeletionsRepository;
  keptWork: KeptWorkRepository;
  listings: ListingsRepository;
  mail: MailRepository;
  moves: MovesRepository;
  outbox: OutboxRepository;
  projects: ProjectsRepository;
  pullRequests: PullRequestsRepository;
  questions: QuestionsRepository;
  races: RacesRepository;
  resting: RestingRepository;
  restoring: RestoringRepository;
  reviews: ReviewsRepository;
  rules: RulesRepository;
  runs: RunsRepository;
  schedules: SchedulesRepository;
  sent: SentRepository;
  sessions: SessionsRepository;
  shipments: ShipmentsRepository;
  spawns: SpawnsRepository;
  spending: SpendingRepository;
  strangers: StrangersRepository;
  taskResults: TaskResultsRepository;
  tasks: TasksRepository;
  triggers: TriggersRepository;
  textIndex: TextIndexRepository;
  unconfined: UnconfinedRepository;
  watermarks: WatermarksRepository;
  workers: WorkersRepository;
}

function createStore(tables: Tables, catalog: Catalog, database: Database, supervisor: Supervisor): Store {
  return {
    accessGrants: accessGrantsRepository(tables),
    agentSessions: agentSessionsRepository(tables, catalog),
    audit: auditRepository(tables, catalog),
    bindings: bindingsRepository(tables),
    blobs: blobsRepository(tables),
    collisions: collisionsRepository(tables),
    copies: copiesRepository(tables, catalog),
    damage: damageRepository(tables),
    deletions: deletionsRepository(tables, catalog, database),
    keptWork: keptWorkRepository(tables),
    listings: listingsRepository(tables, catalog),
    mail: mailRepository(tables),
    moves: movesRepository(tables),
    outbox: outboxRepository(tables),
    projects: projectsRepository(tables),
    pullRequests: pullRequestsRepository(tables),
    questions: questionsRepository(tables),
    races: racesRepository(tables),
    resting: restingRepository(tables),
    restoring: restoringRepository(tables),
    reviews: reviewsRepository(tables),
    rules: rulesRepository(tables),
    runs: runsRepository(tables, catalog),
    schedules: schedulesRepository(tables),
    sent: sentRepository(tables),
    sessions: new SessionsRepository(tables),
    shipments: shipmentsRepository(tables),
    spawns: spawnsRepository(tables),
    spending: spendingRepository(tables),
    strangers: strangersRepository(tables),
    taskResults: taskResultsRepository(tables),
    tasks: tasksRepository(tables, catalog),
    triggers: triggersRepository(tables),
    textIndex: textIndexRepository(tables, database, supervisor),
    unconfined: unconfinedRepository(tables),
    watermarks: watermarksRepository(tables),
    workers: workersRepository(tables),
  };
}

export interface OpenStore {
  store: Store;
  /** For tests and benchmarks, which set up and damage rows. The product's types do not lead here. */
  tables: Tables;
  /** Deletes the records whose time is up, brings the catalog up to date, and compacts after a deletion. */
  prune(): Promise<void>;
}

/** For a database that other processes use too. */
interface Sharing {
  exclusively<T>(work: () => Promise<T>): Promise<T>;
  beforeUpgrade?(): Promise<void>;
}

/** Brings the database to this format, and builds the catalog if it is missing. */
export async function openStore(
  database: Database,
  supervisor: Supervisor,
  { exclusively, beforeUpgrade }: Sharing = { exclusively: (work) => work() },
): Promise<OpenStore> {
  const { rebuild } = database;
  const tables = createTables(
    { ...database, rebuild: rebuild && ((table) => rebuildWithCatalog(rebuild, table)) },
    supervisor,
  );
  const catalog = new Catalog(database, tables, supervisor);

  async function rebuildWithCatalog(run: (table: TableName) => Promise<string>, table: TableName): Promise<string> {
    const kept = await run(table);
    // The triggers stay with the old table.
    await catalog.installIfMissing();
    return kept;
  }

  const wasMissing = await exclusively(async () => {
    await migrate(tables, beforeUpgrade);
    return supervisor.attempt("write", () => catalog.installIfMissing());
  });
  if (wasMissing) await catalog.update();
  return {
    store: createStore(tables, catalog, database, supervisor),
    tables,
    async prune() {
      await pruneTables(database, supervisor);
      await catalog.update();
      await compactIfDue(tables, database, supervisor);
    },
  };
}
