import { Refusal } from "../../base/errors.ts";
import { awaitsEarlier, tasksBelow } from "../../domain/chain.ts";
import type { Collision, Compared, Findings } from "../../domain/collision.ts";
import type { Task } from "../../domain/task.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { Git } from "../../workspace/git/git.ts";
import { baseStateOf, conflictsBetween, type Footprint, footprintOf, sharedFiles, versionOf } from "./merges.ts";

/** By `versionOf` a change. */
export type Footprints = Map<string, Footprint>;

const isInOneChain = (one: Task, other: Task): boolean =>
  tasksBelow(one.follows).includes(other.id) || tasksBelow(other.follows).includes(one.id);

function couldBothShip({ worktree: one }: Task, { worktree: other }: Task): boolean {
  const areAlternatives = one.alternativeGroup !== undefined && one.alternativeGroup === other.alternativeGroup;
  return one.repository === other.repository && !areAlternatives;
}

async function remembered<T>(answers: Map<string, T>, key: string, ask: () => Promise<T>): Promise<T> {
  const answer = answers.get(key) ?? (await ask());
  answers.set(key, answer);
  return answer;
}

/** One comparison of a project's open changes. It merges only what has changed since the last findings. */
export class Comparison {
  readonly #gits = new Map<string, Git>();
  readonly #baseCommits = new Map<string, string | undefined>();
  readonly #host: HostContext;
  readonly #footprints: Footprints;
  readonly #signal: AbortSignal;

  constructor(host: HostContext, footprints: Footprints, signal: AbortSignal) {
    this.#host = host;
    this.#footprints = footprints;
    this.#signal = signal;
  }

  async run(open: Task[], last: Findings): Promise<Findings> {
    const isKnown = (change: Task): boolean => {
      const known = last.tasks[change.id];
      return known !== undefined && versionOf(known) === versionOf(change);
    };
    const tasks: Findings["tasks"] = {};
    const compared: Task[] = [];
    const found: Collision[] = [];
    for (const change of [...open.filter(isKnown), ...open.filter((each) => !isKnown(each))]) {
      try {
        const known = isKnown(change) ? last.tasks[change.id] : undefined;
        const task = await this.#againstBase(change, known);
        if (!known) found.push(...(await this.#againstOthers(change, compared)));
        tasks[change.id] = task;
        compared.push(change);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        // Left out of the findings, it is tried again at the next look.
        this.#host.log.warn({ err: error, change: change.id }, "A change could not be compared with the others.");
      }
    }
    const versions = new Set(compared.map(versionOf));
    for (const version of this.#footprints.keys()) if (!versions.has(version)) this.#footprints.delete(version);
    const unchanged = new Set(compared.filter(isKnown).map(({ id }) => id));
    const kept = last.collisions.filter(({ between }) => between.every((id) => unchanged.has(id)));
    return { tasks, collisions: [...kept, ...found] };
  }

  async #againstBase(change: Task, known: Compared | undefined): Promise<Compared> {
    const { from, tree, worktree } = change;
    // The base is the earlier task's concern, until that has merged.
    if (awaitsEarlier(change)) return { from, tree };
    const { repository, baseBranch } = worktree;
    const git = await this.#gitOf(change);
    const commit =
      baseBranch &&
      (await remembered(this.#baseCommits, `${repository}:${baseBranch}`, () => git.commitOf(baseBranch)));
    if (!commit) return { from, tree };
    return known?.base?.commit === commit ? known : { from, tree, base: await baseStateOf(git, change, commit) };
  }

  async #againstOthers(change: Task, others: Task[]): Promise<Collision[]> {
    const own = await this.#footprintOf(change);
    const collisions: Collision[] = [];
    for (const other of others.filter((each) => couldBothShip(change, each) && !isInOneChain(change, each))) {
      const shared = sharedFiles(own, await this.#footprintOf(other));
      const files = shared.length > 0 && (await conflictsBetween(await this.#gitOf(change), change, other, shared));
      if (files) collisions.push({ between: [other.id, change.id], files });
    }
    return collisions;
  }

  #footprintOf(change: Task): Promise<Footprint> {
    return remembered(this.#footprints, versionOf(change), async () => footprintOf(await this.#gitOf(change), change));
  }

  #gitOf({ worktree: { repository } }: Task): Promise<Git> {
    this.#signal.throwIfAborted();
    return remembered(this.#gits, repository, () => Git.open(this.#host.settings, repository));
  }
}
