import { mkdir, mkdtemp, open, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Refusal } from "../../base/errors.ts";
import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import type { Worktree } from "../../domain/session.ts";
import { FORMAT_VERSION } from "../../store/format.ts";
import { readTable, type StoreReader } from "../../store/reader.ts";
import { databaseFileIn } from "../../store/sqlite.ts";
import { copySqlite } from "../../store/sqlite-copy.ts";
import { openSqliteReader } from "../../store/sqlite-reader.ts";
import { DAMAGED } from "../../store/table.ts";
import { configuredProjects } from "../../tasks/projects/registry.ts";
import { learnSecrets } from "../../tasks/projects/secrets.ts";
import { exists } from "../../workspace/files/files.ts";
import { isWithin, withPathErrors } from "../../workspace/files/paths.ts";
import { pack } from "./archive.ts";
import { MANIFEST, type Manifest, PACKS, WORKSPACES } from "./manifest.ts";
import { saveRepository } from "./unshipped-work.ts";

export interface Taken {
  manifest: Manifest;
  /** Why the worktrees of a repository are not in it. */
  problems: string[];
}

/** It takes no lock, so the bot may be running. With `postgres`, only this machine's files are saved. */
export async function takeBackup(settings: Settings, file: string, postgres?: StoreReader): Promise<Taken> {
  const { dataDir } = settings;
  if (await exists(file)) throw new Refusal(`${file} exists. Give another name, or remove it.`);
  if (isWithin(dataDir, file)) throw new Refusal(`A backup in ${dataDir} would be lost with it. Give another place.`);
  const staging = await withPathErrors(dirname(file), () => mkdtemp(`${file}.unfinished-`));
  try {
    const takenAt = Date.now();
    // First, so that every snapshot that a record names is among those that are packed.
    if (!postgres) copySqlite(dataDir, staging);
    const manifest: Manifest = { format: FORMAT_VERSION, takenAt, dataDir, hasDatabase: !postgres, repositories: [] };
    const problems: string[] = [];
    await mkdir(join(staging, PACKS));
    for (const [path, found] of await worktreesByRepository(settings, postgres ?? openSqliteReader(staging))) {
      try {
        const distinct = new Map(found.map((each) => [`${each.project?.id}/${each.worktree.base}`, each]));
        for (const { project, worktree } of distinct.values()) await learnSecrets(settings, project, worktree);
        const worktrees = found.map(({ worktree }) => worktree);
        const saved = await saveRepository(settings, staging, { path, pack: manifest.repositories.length }, worktrees);
        manifest.repositories.push(saved);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        problems.push(`The worktrees of ${path} are not in it. ${error.message}`);
      }
    }
    await writeFile(join(staging, MANIFEST), JSON.stringify(manifest));

    const staged = [MANIFEST, PACKS, ...(postgres ? [] : [basename(databaseFileIn(staging))])];
    const parts = staged.map((name): [string, string] => [staging, name]);
    if (await exists(join(dataDir, WORKSPACES))) parts.push([dataDir, WORKSPACES]);
    const archive = join(staging, "archive");
    const handle = await open(archive, "wx", 0o600);
    await pack(settings, archive, parts)
      .then(() => handle.sync())
      .finally(() => handle.close());
    await rename(archive, file);
    return { manifest, problems };
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

interface Found {
  worktree: Worktree;
  project?: Project;
}

/** Those of the repositories on this machine, removed ones included. It closes the reader. */
async function worktreesByRepository(settings: Settings, reader: StoreReader): Promise<Map<string, Found[]>> {
  const projects = configuredProjects({ settings });
  const byPath = new Map<string, Found>();
  try {
    for await (const project of readTable(reader, "projects")) if (project !== DAMAGED) projects.push(project);
    for await (const session of readTable(reader, "sessions")) {
      if (session === DAMAGED || !session.worktree) continue;
      const { worktree } = session;
      byPath.set(worktree.path, { worktree, project: projects.find(({ id }) => id === session.project) });
    }
  } finally {
    await reader.close();
  }
  const byRepository = new Map<string, Found[]>();
  for (const found of byPath.values()) {
    const { repository } = found.worktree;
    if (!(await exists(repository))) continue;
    const others = byRepository.get(repository) ?? [];
    others.push(found);
    byRepository.set(repository, others);
  }
  return byRepository;
}
