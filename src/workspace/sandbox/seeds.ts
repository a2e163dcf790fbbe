import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { idFrom } from "../../base/ids.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { Logger } from "../../base/log.ts";
import type { Settings } from "../../config/settings.ts";
import {
  exists,
  holdsFiles,
  makeFolders,
  removeOwnFolder,
  removeTree,
  unlessMissing,
  withParentOpen,
} from "../files/files.ts";
import { resolveLinks } from "../files/paths.ts";
import { runProgram } from "../programs/run-program.ts";
import { CACHES_DROPPED, HOME_RECORD, sessionFolder } from "./session-folder.ts";

/** Package managers remember where HOME was. Only mounts can show every copy of it at one path. */
export const CAN_MOVE_HOME = process.platform === "linux";

/** The folders of a HOME that are known to hold nothing but downloads. */
const CACHES = [
  ...[".cache", ".npm", ".local/share/pnpm/store", ".yarn/berry/cache", ".bun/install/cache"],
  ...[".cargo/registry", "go/pkg/mod", ".gradle/caches"],
];
const ONLY_CACHES = CACHES.map((cache) => join("home", cache));
/** The record last: without its HOME, it would keep Bobbin from writing the settings that it lists. */
const WHOLE_HOME = ["home", HOME_RECORD];
/** What is installed there would pass a check after a change has stopped installing it. */
const INSTALLED = [".local/bin", ".local/lib", ".cargo/bin", "go/bin"];
/** A cache never forgets an old version, so after this many the seed starts again from nothing. */
const MOST_FILLS = 10;

const recordSchema = z.object({ fingerprint: z.string(), fills: z.number() });

/** Files for HOME. Since that is a mount of its own, pnpm would otherwise keep its store in the checkout. */
export function cacheSettingsFor(home: string): [name: string, text: string][] {
  const store = JSON.stringify(join(home, ".local/share/pnpm/store"));
  return [
    [".config/pnpm/rc", `store-dir=${store}\n`],
    [".config/pnpm/config.yaml", `storeDir: ${store}\n`],
  ];
}

export interface SeedKey {
  project: string;
  repository: string;
}

/**
 * A project's seed is a HOME that only set-ups of its base have written. Each confined checkout of the project starts
 * with a private copy, so it downloads nothing twice, and what it writes there reaches nobody else.
 */
export class Seeds {
  readonly #settings: Settings;
  readonly #log: Logger;
  /** By owner. Taken before `#projects`. */
  readonly #owners = new KeyedMutex();
  readonly #projects = new KeyedMutex();

  constructor(settings: Settings, log: Logger) {
    this.#settings = settings;
    this.#log = log;
  }

  /** Where every session of a project sees its own HOME. */
  homePath(): Promise<string> {
    return resolveLinks(join(this.#settings.dataDir, "sandbox/home"));
  }

  async hasHome(owner: string): Promise<boolean> {
    return exists(join(await sessionFolder(this.#settings, owner), "home"));
  }

  /** Whether the seed comes from a set-up with these inputs. */
  async isFilledFrom(key: SeedKey, fingerprint: string): Promise<boolean> {
    return (await this.#recordOf(key))?.fingerprint === fingerprint;
  }

  /** Call it before a first set-up. One with other inputs than the seed's must find nothing installed, only caches. */
  async fitTo(owner: string, key: SeedKey, fingerprint: string): Promise<void> {
    const record = await this.#recordOf(key);
    if (!record || record.fingerprint === fingerprint || (await this.hasHome(owner))) return;
    await mkdir(join(await sessionFolder(this.#settings, owner), "home"), { recursive: true, mode: 0o700 });
    await this.dropCaches(owner);
  }

  /** Gives the owner a copy of the seed if it has no HOME, or the seed's caches if it has dropped its own. */
  copyTo(owner: string, key: SeedKey): Promise<void> {
    return this.#owners.run(owner, async () => {
      const [seed, folder] = [this.#folderOf(key), await sessionFolder(this.#settings, owner)];
      const hasHome = await this.hasHome(owner);
      if (hasHome && !(await exists(join(folder, CACHES_DROPPED)))) return;
      await this.#projects.run(key.project, async () => {
        if (!(await this.#recordOf(key))) return;
        await mkdir(folder, { recursive: true, mode: 0o700 });
        await this.#copyAll(seed, folder, hasHome ? ONLY_CACHES : WHOLE_HOME);
      });
      await rm(join(folder, CACHES_DROPPED), { force: true });
    });
  }

  /** Makes the owner's HOME the seed. Nothing but a set-up of the base may have run in it. */
  fillFrom(owner: string, key: SeedKey, fingerprint: string): Promise<void> {
    return this.#projects.run(key.project, async () => {
      const [seed, folder] = [this.#folderOf(key), await sessionFolder(this.#settings, owner)];
      if (!CAN_MOVE_HOME || !(await this.hasHome(owner))) return;
      const fills = ((await this.#recordOf(key))?.fills ?? 0) + 1;
      // The record goes first and comes last, so half a seed counts as none.
      await rm(join(seed, "seed.json"), { force: true });
      await removeOwnFolder(seed);
      if (fills > MOST_FILLS) return;
      await mkdir(seed, { recursive: true, mode: 0o700 });
      const places = INSTALLED.map((name) => join(folder, "home", name));
      const installed = await Promise.all(places.map(async (path) => (await isDirect(path)) && holdsFiles(path)));
      if (!(await this.#copyAll(folder, seed, installed.includes(true) ? ONLY_CACHES : WHOLE_HOME))) return;
      await writeFile(join(seed, "seed.json"), JSON.stringify({ fingerprint, fills }));
    });
  }

  /** Hands a HOME to an owner that has none yet. Harmless when repeated. */
  moveHome(from: string, to: string): Promise<void> {
    return this.#owners.run(to, async () => {
      if (!(await this.hasHome(from)) || (await this.hasHome(to))) return;
      const [source, target] = [await sessionFolder(this.#settings, from), await sessionFolder(this.#settings, to)];
      await mkdir(target, { recursive: true, mode: 0o700 });
      // HOME goes last, since it says that the move is done.
      for (const name of WHOLE_HOME.toReversed()) await unlessMissing(rename(join(source, name), join(target, name)));
    });
  }

  /** Frees the space of the owner's caches until its next process. */
  dropCaches(owner: string): Promise<void> {
    return this.#owners.run(owner, async () => {
      if (!(await this.hasHome(owner))) return;
      const folder = await sessionFolder(this.#settings, owner);
      await writeFile(join(folder, CACHES_DROPPED), "");
      for (const cache of ONLY_CACHES.map((name) => join(folder, name)))
        if (await isDirect(cache)) await removeTree(cache);
    });
  }

  remove(project: string): Promise<void> {
    return this.#projects.run(project, () => removeOwnFolder(this.#parentOf(project)));
  }

  #parentOf(project: string): string {
    return join(this.#settings.dataDir, "sandbox/seeds", project);
  }

  #folderOf({ project, repository }: SeedKey): string {
    return join(this.#parentOf(project), idFrom(repository).slice(0, 12));
  }

  async #recordOf(key: SeedKey): Promise<z.output<typeof recordSchema> | undefined> {
    const text = await unlessMissing(readFile(join(this.#folderOf(key), "seed.json"), "utf8"));
    return text ? recordSchema.parse(JSON.parse(text)) : undefined;
  }

  /** Returns false at the first copy that fails, which only costs downloads. */
  async #copyAll(from: string, to: string, names: string[]): Promise<boolean> {
    for (const name of names) if (!(await this.#copy(from, to, name))) return false;
    return true;
  }

  /** All or nothing, through no link and over nothing. */
  async #copy(from: string, to: string, name: string): Promise<boolean> {
    const [sourceRoot, root] = await Promise.all([resolveLinks(from), resolveLinks(to)]);
    const [source, target, draft] = [join(sourceRoot, name), join(root, name), join(root, "copy.unfinished")];
    if (!(await isDirect(source)) || !(await isDirect(target))) return true;
    if (!(await exists(source)) || (await exists(target))) return true;
    await removeOwnFolder(draft);
    const args = ["-a", "--reflink=auto", "--", source, draft];
    const { code, stderr } = await runProgram(this.#settings, { command: "/bin/cp", args, cwd: root });
    if (code !== 0) {
      this.#log.warn({ source, stderr }, "Cannot copy a project's package caches");
      await removeOwnFolder(draft);
      return false;
    }
    await makeFolders(dirname(target));
    await withParentOpen(target, (at) => rename(draft, at));
    return true;
  }
}

const isDirect = async (path: string): Promise<boolean> => (await resolveLinks(path)) === path;
