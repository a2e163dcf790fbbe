import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { MINUTE } from "../../../base/clock.ts";
import { idFrom } from "../../../base/ids.ts";
import { removeTree } from "../../files/files.ts";
import { BRANCH_FOLDER } from "../branch-names.ts";
import { keepText, type Layout } from "./layout.ts";
import { BRANCHES } from "./refs.ts";
import { entriesOf, statsOf, textOf } from "./untrusted-files.ts";

/** For each of these branches that a session has: the id of its private thread or DM, or "" if it is public. */
export type BranchPlaces = (checkout: string, branches: string[]) => Promise<Map<string, string>>;

/** Snapshots, discarded work and the like, and the stash of whoever owns the checkout. */
const NEVER_SHOWN = /^refs\/(bobbin[/-]|stash$)/;

/** Which of a repository's refs one private git folder is shown. A task's branch that no session claims is hidden. */
export class RefVisibility {
  readonly #layout: Layout;
  readonly #tasks: Map<string, string>;
  /** The places of the branches that private sessions made, by `idFrom` of their names. */
  readonly #marks: Map<string, string>;
  readonly #place: string;

  private constructor(layout: Layout, tasks: Map<string, string>, marks: Map<string, string>) {
    this.#layout = layout;
    this.#tasks = tasks;
    this.#marks = marks;
    // A checkout is shared. A worktree that no session claims is a place of its own.
    this.#place = layout.branch ? (tasks.get(layout.branch) ?? layout.branch) : "";
  }

  /** Call it after reading `refs`, so that what was committed after a move into a private thread counts as private. */
  static async of(layout: Layout, refs: string[], placesOf: BranchPlaces): Promise<RefVisibility> {
    const tasks = refs.filter(isTaskBranch).map((name) => name.slice(BRANCHES.length));
    const places = tasks.length > 0 ? await placesOf(layout.checkout, tasks) : new Map<string, string>();
    return new RefVisibility(layout, places, await readMarks(layout.marks, refs));
  }

  isPublic(name: string): boolean {
    return this.#placeOf(name) === "";
  }

  shows(name: string): boolean {
    return this.isPublic(name) || this.#placeOf(name) === this.#place;
  }

  /** Call it before the session moves a branch that it made. The branch is then as private as the session. */
  async mark(name: string): Promise<void> {
    const id = idFrom(name);
    const file = join(this.#layout.marks, id);
    if (!this.#place) return this.#marks.delete(id) ? removeTree(file) : undefined;
    this.#marks.set(id, this.#place);
    await mkdir(this.#layout.marks, { recursive: true, mode: 0o700 });
    await keepText(file, this.#place);
  }

  #placeOf(name: string): string | undefined {
    if (NEVER_SHOWN.test(name)) return undefined;
    if (!name.startsWith(BRANCHES)) return "";
    const marked = this.#marks.size > 0 ? this.#marks.get(idFrom(name)) : undefined;
    return marked ?? (isTaskBranch(name) ? this.#tasks.get(name.slice(BRANCHES.length)) : "");
  }
}

const isTaskBranch = (name: string): boolean => name.startsWith(`${BRANCHES}${BRANCH_FOLDER}/`);

/** A mark goes once its branch has. A new one may be for a branch that is about to be made. */
async function readMarks(folder: string, refs: string[]): Promise<Map<string, string>> {
  const entries = await entriesOf(folder);
  const present = new Set(entries.length > 0 ? refs.map((name) => idFrom(name)) : []);
  const marks = new Map<string, string>();
  for (const { name } of entries) {
    const file = join(folder, name);
    const isStale = !present.has(name) && (statsOf(file)?.mtimeMs ?? 0) < Date.now() - MINUTE;
    const place = isStale ? await removeTree(file) : await textOf(file);
    if (place) marks.set(name, place);
  }
  return marks;
}
