import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { idFrom } from "../../base/ids.ts";
import type { Worktree } from "../../domain/session.ts";
import { exists, holdsFiles, removeTree, replaceFile, unlessMissing } from "../files/files.ts";
import { resolveLinks } from "../files/paths.ts";
import { Git } from "./git.ts";
import { copyCommit, gitlinksIn, openRepositoryAt, storeOf, submodulesIn } from "./submodule-store.ts";
import type { Repository } from "./worktree-git.ts";

const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"];

/** Paths from the worktree's top. */
export interface SubmoduleNotes {
  edited: string[];
  empty: string[];
}

/**
 * A worktree's submodules. Each has a git folder that Bobbin made and that the sandbox shows read-only. Git is told
 * that folder, and never follows the submodule's `.git`, which an agent could point at a config of its own.
 */
export class Submodules {
  readonly #worktree: Worktree;
  readonly #repository: Repository;

  constructor(worktree: Worktree, repository: Repository) {
    this.#worktree = worktree;
    this.#repository = repository;
  }

  /** Brings each to its commit in `tree`, from what is on this machine. Edits inside are kept. */
  async fill(tree: string, parent = this.#repository.git, folder = ""): Promise<void> {
    for (const link of await gitlinksIn(parent, tree)) {
      const path = join(folder, link.path);
      const place = await this.#placeOf(path);
      if (!place || (await unlessMissing(lstat(join(place, ".git"))))?.isDirectory()) continue;
      const bare = await openRepositoryAt(this.#repository.git, this.#gitDirOf(path), link.commit);
      await bare.run(["config", "core.bare", "false"]);
      const git = await this.#gitIn(path, place);
      const sources = [storeOf(this.#repository.commonDir), join(this.#worktree.repository, path, ".git")];
      if ((await copyCommit(git, link.commit, sources)) && (await this.#checkOut(git, path, link.commit))) {
        await git.run(["update-ref", "--no-deref", "HEAD", link.commit]);
        await replaceFile(join(place, ".git"), `gitdir: ${this.#gitDirOf(path)}\n`);
        await register(git, link.commit);
        await this.fill(link.commit, git, path);
      } else {
        // Left at its old commit, it would count as a change that takes the submodule back.
        await removeTree(join(place, ".git"));
      }
    }
  }

  /** Empties those that `to` no longer has, whose files would otherwise count as new. */
  async clearDropped(from: string, to: string, parent = this.#repository.git, folder = ""): Promise<void> {
    const before = await gitlinksIn(parent, from);
    const kept = new Set(before.length > 0 ? (await gitlinksIn(parent, to)).map(({ path }) => path) : []);
    for (const path of before.flatMap((link) => (kept.has(link.path) ? [] : join(folder, link.path)))) {
      const place = await this.#placeOf(path);
      if (!place || !(await exists(this.#gitDirOf(path)))) continue;
      const git = await this.#gitIn(path, place);
      if (!(await this.#checkOut(git, path, await git.run(["mktree"])))) continue;
      if ((await unlessMissing(lstat(join(place, ".git"))))?.isFile()) await removeTree(join(place, ".git"));
      await removeTree(this.#gitDirOf(path));
    }
  }

  /** What a snapshot cannot hold, and what a check had to do without. */
  async inspect(tree: string, parent = this.#repository.git, folder = ""): Promise<SubmoduleNotes> {
    const notes: SubmoduleNotes = { edited: [], empty: [] };
    for (const submodule of await submodulesIn(parent, tree)) {
      const path = join(folder, submodule.path);
      const place = await this.#placeOf(path);
      if (!place) continue;
      const isKnown = (await exists(this.#gitDirOf(path))) && (await exists(join(place, ".git")));
      const git = isKnown ? await this.#gitIn(path, place) : undefined;
      const head = await git?.commitOf("HEAD");
      if (git && head) {
        const entries = (await git.run(STATUS)).split("\0").filter(Boolean);
        const inner = await this.inspect(head, git, path);
        notes.edited = notes.edited.concat(
          entries.map((entry) => `${path}/${entry.slice(3)}`),
          inner.edited,
        );
        notes.empty.push(...inner.empty);
      } else if (await holdsFiles(place)) notes.edited.push(`${path}/`);
      else if (submodule.url && !submodule.isOptional) notes.empty.push(path);
    }
    return notes;
  }

  /** Returns false, and changes no file, where an edit is in the way. */
  async #checkOut(git: Git, path: string, tree: string): Promise<boolean> {
    const head = await git.commitOf("HEAD");
    if (!head || !(await holdsFiles(git.cwd))) {
      await removeTree(join(this.#gitDirOf(path), "index"));
      return (await git.attempt(["read-tree", "-m", "-u", tree])).code === 0;
    }
    if (head === tree) return true;
    await this.clearDropped(head, tree, git, path);
    await git.attempt(["update-index", "-q", "--ignore-submodules", "--refresh"]);
    return (await git.attempt(["read-tree", "-m", "-u", head, tree])).code === 0;
  }

  /** Its folder, unless that is gone or a link leads elsewhere. */
  async #placeOf(path: string): Promise<string | undefined> {
    const place = join(await resolveLinks(this.#worktree.path), path);
    const isFolder = (await unlessMissing(lstat(place)))?.isDirectory();
    return isFolder && (await resolveLinks(place)) === place ? place : undefined;
  }

  /** Not by its name in `.gitmodules`, which an agent can choose. */
  #gitDirOf(path: string): string {
    return join(this.#repository.ownDir, "modules", idFrom(path).slice(0, 16));
  }

  #gitIn(path: string, place: string): Promise<Git> {
    return Git.open(this.#repository.git.settings, place, { GIT_DIR: this.#gitDirOf(path), GIT_WORK_TREE: place });
  }
}

/** A set-up's `git submodule update --init --recursive` would write these, and finds the config read-only. */
async function register(git: Git, commit: string): Promise<void> {
  for (const { name, url, isOptional } of await submodulesIn(git, commit)) {
    if (!url) continue;
    const settings = { url, active: "true", update: isOptional ? "none" : "checkout" };
    for (const [key, value] of Object.entries(settings))
      await git.run(["config", "--", `submodule.${name}.${key}`, value]);
  }
}
