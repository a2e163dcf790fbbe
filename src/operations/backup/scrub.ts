import { rm } from "node:fs/promises";
import { Git } from "../../workspace/git/git.ts";
import { findBeyondBases } from "../../workspace/git/search-tree.ts";

const linesOf = (text: string): string[] => text.split("\n").filter(Boolean);
const inputOf = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

/** What `roots` lead to, beyond the history that is shared already. */
function listUnshared(git: Git, roots: string[], bases: string[], ...options: string[]): Promise<string> {
  const shared = bases.flatMap((base) => [`^${base}`, `^${base}^{tree}`]);
  return git.run(["rev-list", ...options, "--stdin", "--not", "--remotes"], inputOf([...roots, ...shared]));
}

/** The unshared blobs that hold a secret which no base has. */
async function findSecretBlobs(git: Git, roots: string[], bases: string[]): Promise<Set<string>> {
  const objects = await listUnshared(git, roots, bases, "--objects", "--no-object-names", "--missing=allow-promisor");
  const typed = await git.run(["cat-file", "--batch-check=%(objecttype) %(objectname)"], inputOf(linesOf(objects)));
  const blobs = linesOf(typed).flatMap((line) => /^blob (\w+)$/.exec(line)?.[1] ?? []);
  // In one tree, each named by its id, they take one search.
  const all = await git.run(["mktree"], inputOf(blobs.map((id) => `100644 blob ${id}\t${id}`)));
  const found = await findBeyondBases(git, all, bases, git.settings.secrets.values);
  return new Set([...found.values()].flat());
}

/** Makes copies of trees and commits without the files that hold a secret. No ref and no worktree changes. */
export class Scrubber {
  /** The copy of each object that needed one. */
  readonly copies = new Map<string, string>();
  readonly leftOut = new Set<string>();
  readonly #git: Git;
  readonly #indexFile: string;
  readonly #blobs: Set<string>;

  /** Undefined where there is no secret. Otherwise the commits are done, and trees are left to the caller. */
  static async open(git: Git, indexFile: string, roots: string[], bases: string[]): Promise<Scrubber | undefined> {
    const blobs = await findSecretBlobs(git, roots, bases);
    if (blobs.size === 0) return undefined;
    const scrubber = new Scrubber(git, indexFile, blobs);
    const empty = await git.run(["mktree"], "");
    for (const commit of linesOf(await listUnshared(git, roots, bases, "--topo-order", "--reverse")))
      await scrubber.#scrubCommit(commit, bases[0] ?? empty);
    return scrubber;
  }

  private constructor(git: Git, indexFile: string, blobs: Set<string>) {
    this.#git = git;
    this.#indexFile = indexFile;
    this.#blobs = blobs;
  }

  copyOf(id: string): string {
    return this.copies.get(id) ?? id;
  }

  /** A file with a secret becomes as `asIn` has it, so that a tracked one does not count as deleted. */
  async scrubTree(tree: string, asIn: string): Promise<string> {
    if (this.copies.has(tree)) return this.copyOf(tree);
    const changes = await this.#git.bytes(["diff-tree", "-r", "-z", "--no-renames", this.copyOf(asIn), tree]);
    // Latin-1 keeps the bytes of a name that is not UTF-8.
    const entries = [...changes.toString("latin1").matchAll(/:(\d+) \d+ (\w+) (\w+) \w\0([^\0]+)\0/g)];
    const reverts = entries.flatMap(([, mode, before, after = "", path = ""]) => {
      if (!this.#blobs.has(after)) return [];
      this.leftOut.add(Buffer.from(path, "latin1").toString());
      return `${mode} ${before}\t${path}\0`;
    });
    if (reverts.length === 0) return tree;
    const git = await Git.open(this.#git.settings, this.#git.cwd, { GIT_INDEX_FILE: this.#indexFile });
    await git.run(["read-tree", tree]);
    await git.run(["update-index", "-z", "--index-info"], Buffer.from(reverts.join(""), "latin1"));
    this.copies.set(tree, await git.run(["write-tree"]));
    await rm(this.#indexFile);
    return this.copyOf(tree);
  }

  /** For the tree that lists a task's snapshots, each under its own id. */
  async scrubSnapshots(listing: string, asIn: string): Promise<void> {
    const copies = new Set<string>();
    for (const tree of linesOf(await this.#git.run(["ls-tree", "--name-only", listing])))
      copies.add(await this.scrubTree(tree, asIn));
    const copy = await this.#git.run(["mktree"], inputOf([...copies].map((id) => `040000 tree ${id}\t${id}`)));
    if (copy !== listing) this.copies.set(listing, copy);
  }

  async #scrubCommit(commit: string, base: string): Promise<void> {
    const text = (await this.#git.bytes(["cat-file", "commit", commit])).toString("latin1");
    const [links = ""] = /^tree \w+\n(parent \w+\n)*/.exec(text) ?? [];
    const [tree = "", parent = base] = links.match(/[\da-f]{40,}/g) ?? [];
    await this.scrubTree(tree, parent);
    const scrubbed = links.replace(/[\da-f]{40,}/g, (id) => this.copyOf(id));
    if (scrubbed === links) return;
    const copy = Buffer.from(scrubbed + text.slice(links.length), "latin1");
    this.copies.set(commit, await this.#git.run(["hash-object", "-t", "commit", "-w", "--stdin"], copy));
  }
}
