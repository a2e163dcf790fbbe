import { Catalog } from "./catalog/catalog.ts";
import type { Database } from "./database.ts";
import { migrate } from "./format.ts";
import { accessGrantsRepository } from "./repositories/access-grants.ts";
import { agentSessionsRepository } from "./repositories/agent-sessions.ts";
import { auditRepository } from "./repositories/audit.ts";
import { bindingsRepository } from "./repositories/bindings.ts";
import { blobsRepository } from "./repositories/blobs.ts";
import { boardRepository } from "./repositories/board.ts";
import { byId } from "./repositories/by-id.ts";
import { collisionsRepository } from "./repositories/collisions.ts";
import { copiesRepository } from "./repositories/copies.ts";
import { damageRepository } from "./repositories/damage.ts";
import { compactIfDue, deletionsRepository } from "./repositories/deletions.ts";
import { listingsRepository } from "./repositories/listings.ts";
import { mailRepository } from "./repositories/mail.ts";
import { outboxRepository } from "./repositories/outbox.ts";
import { projectsRepository } from "./repositories/projects.ts";
import { questionsRepository } from "./repositories/questions.ts";
import { racesRepository } from "./repositories/races.ts";
import { restingRepository } from "./repositories/resting.ts";
import { restoringRepository } from "./repositories/restoring.ts";
import { reviewsRepository } from "./repositories/reviews.ts";
import { rulesRepository } from "./repositories/rules.ts";
import { runsRepository } from "./repositories/runs.ts";
import { sentRepository } from "./repositories/sent.ts";
import { SessionsRepository } from "./repositories/sessions.ts";
import { shipmentsRepository } from "./repositories/shipments.ts";
import { spawnsRepository } from "./repositories/spawns.ts";
import { spendingRepository } from "./repositories/spending.ts";
import { strangersRepository } from "./repositories/strangers.ts";
import { taskResultsRepository } from "./repositories/task-results.ts";
import { tasksRepository } from "./repositories/tasks.ts";
import { textIndexRepository } from "./repositories/text-index.ts";
import { triggersRepository } from "./repositories/triggers.ts";
import { unconfinedRepository } from "./repositories/unconfined.ts";
import { watermarksRepository } from "./repositories/watermarks.ts";
import { workersRepository } from "./repositories/workers.ts";
import type { TableName } from "./schema.ts";
import type { Supervisor } from "./table.ts";
import { createTables, pruneTables, type Tables } from "./tables.ts";

export type { Database } from "./database.ts";
export { type PostedMessages, REPLAY_WINDOW } from "./schema.ts";

/** All that the rest of Bobbin sees of the database: one repository for each subject. */
export type Store = ReturnType<typeof createStore>;

function createStore(tables: Tables, catalog: Catalog, database: Database, supervisor: Supervisor) {
  return {
    accessGrants: accessGrantsRepository(tables),
    agentSessions: agentSessionsRepository(tables, catalog),
    audit: auditRepository(tables, catalog),
    bindings: bindingsRepository(tables),
    blobs: blobsRepository(tables),
    board: boardRepository(tables, catalog),
    collisions: collisionsRepository(tables),
    copies: copiesRepository(tables, catalog),
    damage: damageRepository(tables),
    deletions: deletionsRepository(tables, catalog, database),
    keptWork: byId(tables.keptWork),
    listings: listingsRepository(tables, catalog),
    mail: mailRepository(tables),
    merges: byId(tables.merges),
    mergeWatches: byId(tables.mergeWatches),
    moves: byId(tables.moves),
    outbox: outboxRepository(tables),
    planUsage: byId(tables.planUsage),
    projects: projectsRepository(tables),
    pullRequests: byId(tables.pullRequests),
    questions: questionsRepository(tables),
    races: racesRepository(tables),
    resting: restingRepository(tables),
    restoring: restoringRepository(tables),
    reviews: reviewsRepository(tables),
    rules: rulesRepository(tables),
    runs: runsRepository(tables, catalog),
    schedules: byId(tables.schedules),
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
    usageLimits: byId(tables.usageLimits),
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
