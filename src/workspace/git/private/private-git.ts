import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import { KeyedMutex } from "../../../base/keyed-mutex.ts";
import { inBackground, type Logger } from "../../../base/log.ts";
import type { Settings } from "../../../config/settings.ts";
import { exists, isMissing, removeTree } from "../../files/files.ts";
import { BRANCH_FOLDER } from "../branch-names.ts";
import { hasLfs } from "../filters.ts";
import { Exchange, stateSchema } from "./exchange.ts";
import { type GitFolder, type Layout, layoutOf, privateFoldersOf, privateLayoutOf, SOURCE_FILE } from "./layout.ts";
import { prepareGitFolder } from "./prepare.ts";
import type { BranchPlaces } from "./ref-visibility.ts";
import { BRANCHES } from "./refs.ts";
import { entriesOf, textOf } from "./untrusted-files.ts";

export type { BranchPlaces, GitFolder, Layout };

/** Lets one git command finish its several writes. */
const QUIET_MS = 50;

export interface GitUser {
  owner: string;
  tell(notice: string): void;
}

interface InUse {
  layout: Layout;
  users: Set<GitUser>;
  watchers: FSWatcher[];
  timer?: NodeJS.Timeout;
}

/**
 * No folder can be opened for one branch only, or for new objects only. So a confined process gets a private git folder
 * for each checkout, and Bobbin carries over what is allowed: as it happens, and when the process ends.
 */
export class PrivateGit {
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #placesOf: BranchPlaces;
  readonly #inUse = new Map<string, InUse>();
  readonly #turns = new KeyedMutex();

  constructor(settings: Settings, log: Logger, placesOf: BranchPlaces) {
    this.#placesOf = placesOf;
    this.#settings = settings;
    this.#log = log;
  }

  layoutFor(real: GitFolder): Promise<Layout> {
    return privateLayoutOf(this.#settings, real);
  }

  /** Brings the private folder up to date, and keeps it so until the function that it gives is called. */
  async open(layout: Layout, user: GitUser): Promise<() => Promise<void>> {
    const entry = await this.#turns.run(layout.copy, async () => {
      const known = this.#inUse.get(layout.copy);
      await Promise.all([known ?? removeStaleLocks(layout), prepareGitFolder(layout, hasLfs(this.#settings))]);
      const used = known ?? { layout, users: new Set(), watchers: [] };
      await this.#exchange(layout, [...used.users, user]);
      if (!known) this.#watch(used);
      used.users.add(user);
      this.#inUse.set(layout.copy, used);
      return used;
    });
    return () => this.#turns.run(layout.copy, () => this.#leave(entry, user));
  }

  async settle(owner: string): Promise<void> {
    const entries = [...this.#inUse.values()].filter(({ users }) => [...users].some((user) => user.owner === owner));
    await Promise.all(entries.map((entry) => this.#update(entry)));
  }

  /** Carries over what a killed bot left, and removes the folders and objects of checkouts that are gone. */
  async recover(): Promise<void> {
    const parent = await privateFoldersOf(this.#settings);
    for (const { name } of await entriesOf(parent)) {
      const folder = join(parent, name);
      const { copy, stateFile } = layoutOf(folder, { ownDir: "", commonDir: "", checkout: "" });
      const recovery = this.#turns.run(copy, async () => {
        if (this.#inUse.has(copy)) return;
        const stored = await textOf(stateFile);
        const state = stored ? stateSchema.parse(JSON.parse(stored)) : undefined;
        if (!state || !(await exists(state.ownDir))) return removeTree(folder);
        const { ownDir, commonDir, checkout = dirname(commonDir) } = state;
        const branch = ownDir === commonDir ? undefined : state.branch?.slice(BRANCHES.length);
        const layout = layoutOf(folder, { ownDir, commonDir, checkout, branch });
        await prepareGitFolder(layout, hasLfs(this.#settings));
        await this.#exchange(layout, []);
      });
      await recovery.catch((err: unknown) => this.#log.warn({ err, folder }, "Cannot carry over a sandbox's commits"));
    }
    await removeOrphanedStores(join(parent, "../git-objects"));
  }

  async #leave(entry: InUse, user: GitUser): Promise<void> {
    const users = [...entry.users];
    entry.users.delete(user);
    if (entry.users.size === 0) {
      for (const watcher of entry.watchers) watcher.close();
      clearTimeout(entry.timer);
      this.#inUse.delete(entry.layout.copy);
    }
    await this.#exchange(entry.layout, users);
  }

  #update({ layout, users }: InUse): Promise<void> {
    return this.#turns.run(layout.copy, async () => {
      if (users.size === 0) return;
      await prepareGitFolder(layout, hasLfs(this.#settings));
      await this.#exchange(layout, [...users]);
    });
  }

  async #exchange(layout: Layout, users: GitUser[]): Promise<void> {
    if (!(await exists(layout.ownDir))) return;
    for (const notice of await Exchange.run(this.#settings, layout, this.#placesOf)) {
      this.#log.warn({ repository: layout.commonDir }, notice);
      for (const user of new Map(users.map((each) => [each.owner, each])).values()) user.tell(notice);
    }
  }

  #watch(entry: InUse): void {
    const { copy, ownDir, commonDir } = entry.layout;
    const branches = join(commonDir, "refs/heads");
    const changed = (): void => {
      entry.timer ??= setTimeout(() => {
        entry.timer = undefined;
        inBackground(this.#log, "carrying over a sandbox's commits", this.#update(entry));
      }, QUIET_MS).unref();
    };
    for (const folder of new Set([
      copy,
      join(copy, "refs/heads"),
      ownDir,
      commonDir,
      branches,
      join(branches, BRANCH_FOLDER),
      join(ownDir, "reftable"),
      join(commonDir, "reftable"),
    ])) {
      const complain = (err: unknown): void => this.#log.warn({ err, folder }, "Commits are carried over late");
      try {
        entry.watchers.push(watch(folder, { persistent: false }, changed).on("error", complain));
      } catch (error) {
        if (!isMissing(error)) complain(error);
      }
    }
  }
}

async function removeOrphanedStores(parent: string): Promise<void> {
  for (const { name } of await entriesOf(parent)) {
    const source = await textOf(join(parent, name, SOURCE_FILE));
    if (source && !(await exists(source))) await removeTree(join(parent, name));
  }
}

/** A killed git leaves them, where no person would look. */
async function removeStaleLocks({ copy }: Layout): Promise<void> {
  const clear = async (folder: string, deep: boolean): Promise<void> => {
    for (const entry of await entriesOf(folder)) {
      if (entry.name.endsWith(".lock")) await removeTree(join(folder, entry.name));
      else if (deep && entry.isDirectory()) await clear(join(folder, entry.name), true);
    }
  };
  await Promise.all([clear(copy, false), clear(join(copy, "refs"), true)]);
}
