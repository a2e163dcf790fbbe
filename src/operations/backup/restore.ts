import { mkdir, mkdtemp, readdir, readFile, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { Refusal } from "../../base/errors.ts";
import type { Settings } from "../../config/settings.ts";
import { refuseNewerFormat } from "../../store/format.ts";
import type { StoreReader } from "../../store/reader.ts";
import type { Comparison } from "../../store/repositories/restored-rights.ts";
import { withFolderMoved } from "../../store/repositories/restoring.ts";
import { createDataDir, databaseFileIn, lockDataDir, openSqlite } from "../../store/sqlite.ts";
import { openSqliteReader } from "../../store/sqlite-reader.ts";
import { openStore, type Store } from "../../store/store.ts";
import { UNSUPERVISED } from "../../store/table.ts";
import { exists, unlessMissing } from "../../workspace/files/files.ts";
import { isWithin } from "../../workspace/files/paths.ts";
import { unpack } from "./archive.ts";
import { formatSchema, MANIFEST, type Manifest, manifestSchema, WORKSPACES } from "./manifest.ts";
import { settleRestored } from "./settle.ts";
import { followScrubbedTrees, restoreRepository, type WorktreeOutcome } from "./unshipped-work.ts";

export interface RestoreOptions {
  /** A database that is there may be moved aside. */
  replace?: boolean;
  /** The store, where `pg_restore` has brought it back. */
  postgres?: Store;
}

export interface Restored {
  takenAt: number;
  worktrees: WorktreeOutcome[];
  comparison: Comparison;
  /** The folder that holds the database that was there. */
  replaced?: string;
}

/** Every check comes before the first change, and the database comes last, so a restore that failed can be run again. */
export async function restoreBackup(settings: Settings, file: string, options: RestoreOptions): Promise<Restored> {
  const { dataDir } = settings;
  const { postgres, replace } = options;
  if (!(await exists(file))) throw new Refusal(`There is no file ${file}.`);
  createDataDir(dataDir);
  const unlock = await lockDataDir(dataDir);
  const staging = await mkdtemp(join(dataDir, "restoring-"));
  try {
    if (!postgres && !replace && (await exists(databaseFileIn(dataDir)))) {
      throw new Refusal(`${dataDir} has a database already. Add --replace to move it aside. Nothing was changed.`);
    }
    await unpack(settings, file, staging);
    const written = await readManifest(file, staging, postgres === undefined);
    // While the old folder is there, sessions go on using it.
    const from = (await exists(written.dataDir)) ? dataDir : written.dataDir;
    const { takenAt, repositories } = withFolderMoved(written, from, dataDir);
    await requireRepositories(settings, repositories);

    const settle = async (store: Store): Promise<[Comparison, Manifest["repositories"]]> => {
      if (from !== dataDir) await store.restoring.moveFolder(from, dataDir);
      const live = postgres ? undefined : openLive(dataDir);
      const compared = await store.restoring.compareWith(live).finally(() => live?.close());
      await settleRestored(store, takenAt, Date.now());
      return [compared, await withoutWorktreesOf(store, compared.deleted, repositories)];
    };
    const [comparison, wanted] = await (postgres ? settle(postgres) : withSqlite(staging, settle));
    await restoreWorkspaces(join(staging, WORKSPACES), join(dataDir, WORKSPACES));
    const worktrees: WorktreeOutcome[] = [];
    for (const repository of wanted) worktrees.push(...(await restoreRepository(settings, staging, repository)));
    for (const repository of wanted.filter(({ scrubbed }) => scrubbed)) {
      const follow = (store: Store): Promise<void> => followScrubbedTrees(settings, store, repository);
      await (postgres ? follow(postgres) : withSqlite(staging, follow));
    }
    return { takenAt, worktrees, comparison, replaced: postgres ? undefined : await swapDatabase(staging, dataDir) };
  } finally {
    await rm(staging, { recursive: true, force: true });
    await unlock();
  }
}

async function readManifest(file: string, staging: string, needsDatabase: boolean): Promise<Manifest> {
  const text = await unlessMissing(readFile(join(staging, MANIFEST), "utf8"));
  if (text === undefined) throw new Refusal(`${file} was not made by \`bobbin backup\`. Nothing was changed.`);
  refuseNewerFormat(formatSchema.parse(JSON.parse(text)).format, file);
  const manifest = manifestSchema.parse(JSON.parse(text));
  if (manifest.hasDatabase === needsDatabase) return manifest;
  throw new Refusal(
    needsDatabase
      ? `${file} holds a worker's files and no database. Set DATABASE_URL to the one that pg_restore has filled.`
      : `${file} holds a SQLite database. Restore it with DATABASE_URL unset, then use \`bobbin copy-to-postgres\`.`,
  );
}

async function requireRepositories({ dataDir }: Settings, repositories: Manifest["repositories"]): Promise<void> {
  for (const { path } of repositories) {
    if (isWithin(dataDir, path) || (await exists(join(path, ".git")))) continue;
    throw new Refusal(
      `The backup holds work in ${path}, which is gone. Clone it there again, or run \`git init\` on it.`,
    );
  }
}

/** Undefined where there is no database, or none that opens. */
function openLive(dataDir: string): StoreReader | undefined {
  try {
    return openSqliteReader(dataDir);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** Leaves out the worktrees that only these sessions use. */
async function withoutWorktreesOf(
  store: Store,
  keys: string[],
  repositories: Manifest["repositories"],
): Promise<Manifest["repositories"]> {
  const unused = new Set<string>();
  for (const { worker, worktree } of await store.sessions.findAll(keys)) {
    if (worktree && (await store.listings.inWorktree(worker, worktree)).every(({ key }) => keys.includes(key)))
      unused.add(worktree.path);
  }
  return repositories.map((each) => ({
    ...each,
    worktrees: each.worktrees.filter(({ worktree }) => !unused.has(worktree.path)),
  }));
}

async function withSqlite<T>(folder: string, work: (store: Store) => Promise<T>): Promise<T> {
  const database = await openSqlite(folder);
  try {
    return await work((await openStore(database, UNSUPERVISED)).store);
  } finally {
    await database.close();
  }
}

/** One that holds anything is newer than the backup, and stays as it is. */
async function restoreWorkspaces(saved: string, target: string): Promise<void> {
  for (const name of (await unlessMissing(readdir(saved))) ?? []) {
    await mkdir(target, { recursive: true, mode: 0o700 });
    if (!(await unlessMissing(readdir(join(target, name))))?.length)
      await rename(join(saved, name), join(target, name));
  }
}

async function swapDatabase(staging: string, dataDir: string): Promise<string | undefined> {
  const file = databaseFileIn(dataDir);
  // A log that stayed behind would be applied to the new file.
  const old = (await readdir(dataDir)).filter((name) =>
    ["", "-wal", "-shm"].some((end) => name === basename(file) + end),
  );
  const aside = old.length > 0 ? await mkdtemp(join(dataDir, "replaced-")) : undefined;
  for (const name of old) await rename(join(dataDir, name), join(aside ?? dataDir, name));
  await rename(databaseFileIn(staging), file);
  return aside;
}
