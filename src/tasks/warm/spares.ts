import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { DAY, MINUTE, SECOND } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { Reconciler } from "../../base/reconciler.ts";
import type { Project } from "../../domain/project.ts";
import type { Session, Worktree } from "../../domain/session.ts";
import { exists } from "../../workspace/files/files.ts";
import { repositoryOf } from "../../workspace/git/worktree-git.ts";
import { attachBranch, createWorktree } from "../../workspace/git/worktrees.ts";
import type { TaskHost } from "../context.ts";
import { setUpIfStale } from "../projects/installation.ts";
import type { ProjectCheckout } from "../projects/project-command.ts";
import { findProject } from "../projects/registry.ts";
import { baseRefOf, checkoutOf, fetchBase } from "../projects/repository.ts";
import { listWarmProjects, readRecord, removeRecords, type Spare, writeRecord } from "./records.ts";
import { ownerOfSpare, removeSpareCheckout, standInFor, versionFor, worktreeOfSpare } from "./spare-checkout.ts";

/** The agent that has just started goes first, and merges that follow each other cost one spare. */
const PAUSE_MS = 30 * SECOND;
const POLL_MS = 5 * MINUTE;
const UNUSED_MS = 7 * DAY;
/** A set-up may have failed for a passing cause, such as the network. */
const RETRY_MS = DAY;

type BetweenSpawns = (projectId: string, work: () => Promise<void>) => Promise<void>;

const jobKeyOf = (projectId: string): string => `spare/${projectId}`;

/**
 * Keeps a checkout of each project set up on its base. A spare is taken once a stored session names its path. A
 * project's spawns run one at a time, and a spare is removed only between them, so no two tasks can get the same.
 */
export class Spares {
  readonly #host: TaskHost;
  readonly #betweenSpawns: BetweenSpawns;
  readonly #reconciler: Reconciler;
  readonly #handOvers = new KeyedMutex();

  constructor(host: TaskHost, betweenSpawns: BetweenSpawns) {
    this.#host = host;
    this.#betweenSpawns = betweenSpawns;
    this.#reconciler = new Reconciler(host, "keeping a spare checkout", (id) => this.#reconcile(id));
  }

  async start(): Promise<void> {
    this.#reconciler.start();
    for (const id of await listWarmProjects(this.#host.settings)) this.renewSoon(id);
  }

  stop(): Promise<void> {
    return this.#reconciler.stop();
  }

  renewSoon(projectId: string | undefined): void {
    if (projectId) this.#reconciler.after(projectId, PAUSE_MS);
  }

  /** Call it for each turn of a task, once that is set up. */
  async noteUse({ project: id, agentId, lastTurnAt }: Session): Promise<void> {
    const { settings, clock } = this.#host;
    const project = await findProject(this.#host, id);
    if (!project?.setup) return;
    const wasCold = !(await readRecord(settings, project.id, "use"));
    await writeRecord(settings, project.id, "use", { at: clock.now(), agentId });
    if (wasCold || lastTurnAt === undefined) this.renewSoon(project.id);
  }

  /** The path of a spare that equals what this session's own set-up would make. It changes nothing. */
  async pathFor(session: Session, project: Project, worktree: Worktree): Promise<string | undefined> {
    const spare = await readRecord(this.#host.settings, project.id, "spare");
    const fits = spare && spare.version === (await versionFor(this.#host, project, session, worktree));
    return fits && (await this.#isFree(spare)) ? worktreeOfSpare(this.#host.settings, spare).path : undefined;
  }

  /** If the session has taken a spare, that gets its branch and the session its HOME. Harmless when repeated. */
  async handOver({ key, project, worktree }: Session): Promise<void> {
    const { settings, processes } = this.#host;
    if (!project || !worktree) return;
    await this.#handOvers.run(project, async () => {
      const spare = await readRecord(settings, project, "spare");
      if (!spare || worktreeOfSpare(settings, spare).path !== worktree.path) return;
      if (await this.#isReady(spare)) await attachBranch(settings, worktree);
      await processes.sandbox.seeds.moveHome(ownerOfSpare(spare), key);
      await processes.sandbox.forget(ownerOfSpare(spare));
      await writeRecord(settings, project, "spare", undefined);
    });
  }

  async #reconcile(id: string): Promise<number | undefined> {
    const host = this.#host;
    const { settings, clock, background, log } = host;
    const [project, use] = await Promise.all([findProject(host, id), readRecord(settings, id, "use")]);
    if (!project?.setup || !use || clock.now() - use.at >= UNUSED_MS) {
      await background.cancel(jobKeyOf(id));
      await this.#discard(id);
      await host.processes.sandbox.seeds.remove(id);
      await removeRecords(settings, id);
      return undefined;
    }
    await this.#renew(project, use.agentId).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      log.debug({ err: error, project: id }, "No spare checkout can be made now");
    });
    return POLL_MS;
  }

  async #renew(project: Project, agentId: string): Promise<void> {
    const host = this.#host;
    const { settings, clock, background } = host;
    const base = await fetchBase(host, project, host.stopping);
    const [session, repository] = [standInFor(host, project, agentId), await checkoutOf(host, project)];
    const version = await versionFor(host, project, session, { repository, base: base.commit });
    if (!version) {
      await background.cancel(jobKeyOf(project.id));
      return this.#discard(project.id);
    }
    const isCurrent = async (): Promise<boolean> => {
      const spare = await readRecord(settings, project.id, "spare");
      if (spare?.version !== version) return false;
      if (spare.state === "failed") return clock.now() - spare.since < RETRY_MS;
      // Before the sandbox would clear its HOME away as unused.
      return clock.now() - spare.since < UNUSED_MS - DAY && (await this.#isFree(spare));
    };
    if (await isCurrent()) return;
    const run = async (signal: AbortSignal): Promise<void> => {
      if (await isCurrent()) return;
      await this.#discard(project.id);
      const name = randomBytes(6).toString("hex");
      const spare: Spare = { name, repository, commit: base.commit, version, state: "making", since: clock.now() };
      const worktree = { ...worktreeOfSpare(settings, spare), baseBranch: baseRefOf(base) };
      await this.#make(spare, { session, project, worktree, signal });
    };
    background.want({ key: jobKeyOf(project.id), version, run });
  }

  async #make(spare: Spare, checkout: ProjectCheckout): Promise<void> {
    const host = this.#host;
    const { project, worktree, signal } = checkout;
    const save = (state: Spare["state"]): Promise<void> =>
      writeRecord(host.settings, project.id, "spare", { ...spare, state });
    await save("making");
    let passed = false;
    try {
      await createWorktree(host.settings, worktree, { isDetached: true });
      const own = { ...checkout, machineKey: ownerOfSpare(spare), isBackground: true };
      const options = { from: spare.commit, retriesFailure: false, isUntouched: true };
      passed = (await setUpIfStale(host, own, options))?.passed ?? false;
    } finally {
      // One that was stopped stays `making`, and the next run removes it.
      if (!signal.aborted) await save(passed ? "ready" : "failed");
      if (!signal.aborted && !passed) await removeSpareCheckout(host, spare);
    }
  }

  /** One that a session has taken is handed over instead. */
  async #discard(projectId: string): Promise<void> {
    const { settings } = this.#host;
    await this.#betweenSpawns(projectId, async () => {
      const spare = await readRecord(settings, projectId, "spare");
      if (!spare) return;
      const taker = await this.#takerOf(spare);
      if (taker) return this.handOver(taker);
      await writeRecord(settings, projectId, "spare", { ...spare, state: "making" });
    });
    // No spawn can take it any more, so none need wait for this.
    const spare = await readRecord(settings, projectId, "spare");
    if (spare) await removeSpareCheckout(this.#host, spare);
    await writeRecord(settings, projectId, "spare", undefined);
  }

  async #isReady(spare: Spare): Promise<boolean> {
    return spare.state === "ready" && exists(join(worktreeOfSpare(this.#host.settings, spare).path, ".git"));
  }

  /** A queued task takes one long before its hand-over, and a repository that is cloned anew has forgotten it. */
  async #isFree(spare: Spare): Promise<boolean> {
    const { settings } = this.#host;
    if (!(await this.#isReady(spare)) || (await this.#takerOf(spare))) return false;
    return exists((await repositoryOf(settings, worktreeOfSpare(settings, spare))).ownDir);
  }

  async #takerOf(spare: Spare): Promise<Session | undefined> {
    const { store, worker, settings } = this.#host;
    return (await store.listings.inWorktree(worker, worktreeOfSpare(settings, spare)))[0];
  }
}
