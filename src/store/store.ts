import { Catalog } from "./catalog/catalog.ts";
import type { Database } from "./database.ts";
import { migrate } from "./format.ts";
import { type AgentSessionsRepository, agentSessionsRepository } from "./repositories/agent-sessions.ts";
import { type BindingsRepository, bindingsRepository } from "./repositories/bindings.ts";
import { type BlobsRepository, blobsRepository } from "./repositories/blobs.ts";
import { type ListingsRepository, listingsRepository } from "./repositories/listings.ts";
import { type MailRepository, mailRepository } from "./repositories/mail.ts";
import { type OutboxRepository, outboxRepository } from "./repositories/outbox.ts";
import { type QuestionsRepository, questionsRepository } from "./repositories/questions.ts";
import { type RestingRepository, restingRepository } from "./repositories/resting.ts";
import { type RunsRepository, runsRepository } from "./repositories/runs.ts";
import { type SchedulesRepository, schedulesRepository } from "./repositories/schedules.ts";
import { type SentRepository, sentRepository } from "./repositories/sent.ts";
import { type SpawnsRepository, spawnsRepository } from "./repositories/spawns.ts";
import { type SpendingRepository, spendingRepository } from "./repositories/spending.ts";
import { type StrangersRepository, strangersRepository } from "./repositories/strangers.ts";
import { type WatermarksRepository, watermarksRepository } from "./repositories/watermarks.ts";
import { type WorkersRepository, workersRepository } from "./repositories/workers.ts";
import type { TableName } from "./schema.ts";
import type { Supervisor } from "./table.ts";
import { createTables, pruneTables, type Tables } from "./tables.ts";

export type { Database } from "./database.ts";
export { type PostedMessages, REPLAY_WINDOW } from "./schema.ts";
export type Store = Tables & Repositories;

/** All that the rest of Bobbin sees of the database: one repository for each subject. */
export interface Repositories {
  agentSessions: AgentSessionsRepository;
  bindings: BindingsRepository;
  blobs: BlobsRepository;
  listings: ListingsRepository;
  mail: MailRepository;
  outbox: OutboxRepository;
  questions: QuestionsRepository;
  resting: RestingRepository;
  runs: RunsRepository;
  schedules: SchedulesRepository;
  sent: SentRepository;
  spawns: SpawnsRepository;
  spending: SpendingRepository;
  strangers: StrangersRepository;
  watermarks: WatermarksRepository;
  workers: WorkersRepository;
}

function createStore(tables: Tables, catalog: Catalog): Store {
  return {
    ...tables,
    agentSessions: agentSessionsRepository(tables, catalog),
    bindings: { ...tables.bindings, ...bindingsRepository(tables) },
    blobs: { ...tables.blobs, ...blobsRepository(tables) },
    listings: listingsRepository(tables, catalog),
    mail: { ...tables.mail, ...mailRepository(tables) },
    outbox: { ...tables.outbox, ...outboxRepository(tables) },
    questions: { ...tables.questions, ...questionsRepository(tables) },
    resting: { ...tables.resting, ...restingRepository(tables) },
    runs: { ...tables.runs, ...runsRepository(tables, catalog) },
    schedules: { ...tables.schedules, ...schedulesRepository(tables) },
    sent: sentRepository(tables),
    spawns: { ...tables.spawns, ...spawnsRepository(tables) },
    spending: { ...tables.spending, ...spendingRepository(tables) },
    strangers: strangersRepository(tables),
    watermarks: { ...tables.watermarks, ...watermarksRepository(tables) },
    workers: { ...tables.workers, ...workersRepository(tables) },
  };
}

export interface OpenStore {
  store: Store;
  /** Deletes the records whose time is up, and brings the catalog up to date. */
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
    store: createStore(tables, catalog),
    async prune() {
      await pruneTables(database, supervisor);
      await catalog.update();
    },
  };
}
