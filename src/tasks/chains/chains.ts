import { MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { awaitsEarlier, type Follows } from "../../domain/chain.ts";
import type { Session } from "../../domain/session.ts";
import type { SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import type { Task } from "../../domain/task.ts";
import { Git } from "../../workspace/git/git.ts";
import { mergeTrees } from "../../workspace/git/merge-trees.ts";
import { finishMove } from "../changes/move.ts";
import { takeSnapshot } from "../changes/snapshots.ts";
import type { TaskHost } from "../context.ts";
import { findTask } from "../records.ts";
import { isHiddenFrom, lookAtEarlier, type Seen } from "./earlier.ts";
import { footingOn, latestBase } from "./footing.ts";

const RETRY_MS = MINUTE;

const isWaiting = (task: Task): boolean => task.waiting?.some(({ on }) => on === "task") ?? false;

/** Holds back a task that was spawned `after` another, starts it on that one's change, and keeps it informed. */
export class Chains {
  /** The earlier task's id, by the id of each task that awaits one. */
  readonly #earlierOf = new Map<string, string>();
  readonly #host: TaskHost;

  constructor(host: TaskHost) {
    this.#host = host;
  }

  async planSpawn(plan: SpawnPlan, { after, project }: SpawnRequest): Promise<SpawnPlan> {
    if (!after) return plan;
    const host = this.#host;
    if (!project) {
      throw new Refusal(
        "`after` is for a project's tasks. Use it in the project's channel, without `cwd`, `resume` or `worktree: False`.",
      );
    }
    const session = await host.sessions.find(after);
    const earlier = session && (await findTask(host, session));
    if (!earlier?.project) throw new Refusal("`after` must name a project's task. `/tasks` lists them.");
    if (await isHiddenFrom(host, plan.session, earlier))
      throw new Refusal("That task is private, and this one would show its change. Spawn it in that task's thread.");
    if (earlier.project !== project)
      throw new Refusal(`That task belongs to ${quote(earlier.project)}, not ${quote(project)}. Spawn it there.`);
    if (earlier.worker !== host.worker)
      throw new Refusal(`That task's files are on the worker ${quote(earlier.worker)}. Wait until it has merged.`);
    if (earlier.state === "discarded")
      throw new Refusal("That task is discarded or closed. Restore it, or leave out `after`.");
    return { ...plan, follows: { task: earlier.id, merges: earlier.merges ?? 0, state: "pending" } };
  }

  /** It joins at once, so that its thread has a card during the wait. */
  async afterSpawn({ id }: Task, { session, follows }: SpawnPlan): Promise<void> {
    if (!follows) return;
    const place = await this.#host.sessions.threadOf(session.key);
    await this.#host.tasks.decide(id, (task) =>
      task.sessions.length > 0
        ? []
        : [
            { type: "follows", follows },
            { type: "wait-began", wait: { on: "task" } },
            { type: "joined", session: { key: session.key, place } },
          ],
    );
  }

  /** Call it when a task has been saved, moved or deleted. */
  noteChange(task: Pick<Task, "id" | "follows" | "waiting">): void {
    const { chain } = this.#host.reconcilers;
    if (task.follows || task.waiting) chain.soon(task.id);
    for (const [follower, earlier] of this.#earlierOf) if (earlier === task.id) chain.soon(follower);
  }

  async reconcile(id: string): Promise<number | undefined> {
    const host = this.#host;
    const task = await host.store.tasks.find(id);
    if (task?.follows && awaitsEarlier(task) && !task.removed) this.#earlierOf.set(id, task.follows.task);
    else this.#earlierOf.delete(id);
    const session = task && !task.removed && (await host.sessions.find(task.sessionKey));
    if (!task || !session) return undefined;
    const { follows, operation } = task;
    const mayStart = isWaiting(task) && !operation;
    if (mayStart && (task.move || !follows || follows.standsOn)) return void (await this.#release(session));
    if (!follows) return undefined;

    const seen = await lookAtEarlier(host, task, follows);
    if (!mayStart || (seen.state !== "ready" && seen.state !== "merged"))
      return void (await this.#note(task.id, session, follows, seen));
    try {
      await this.#start(task, session, seen);
      return undefined;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const reason = `Its change could not be brought here, and Bobbin keeps trying. ${error.message}`;
      await this.#note(task.id, session, follows, { state: "stuck", reason });
      return RETRY_MS;
    }
  }

  #note(id: string, { startedBy }: Session, follows: Follows, { state, reason }: Seen): Promise<Task> {
    // An update may have moved it since the look. That save brings another.
    return this.#host.tasks.decide(id, ({ follows: latest }) =>
      latest?.task === follows.task && latest.standsOn?.commit === follows.standsOn?.commit
        ? [{ type: "follows", follows: { ...latest, state, reason }, toPing: startedBy }]
        : [],
    );
  }

  async #start(task: Task, session: Session, { earlier }: Seen): Promise<void> {
    const host = this.#host;
    const { commit, follows } = await (earlier ? footingOn(host, earlier) : latestBase(host, task, host.stopping));
    const { tree: before } = await takeSnapshot(host, task);
    const git = await Git.open(host.settings, task.worktree.repository);
    const { tree: after } = await mergeTrees(git, task.from, before, commit);
    const move = { cause: `follow/${task.id}`, before, after, base: commit, follows: follows ?? null };
    const { move: planned } = await host.tasks.decide(task.id, (latest) =>
      isWaiting(latest) && !latest.operation && latest.movedFor === task.movedFor
        ? [{ type: "move-planned", move }]
        : [],
    );
    if (planned?.cause === move.cause) await this.#release(session);
  }

  async #release(session: Session): Promise<void> {
    const { id } = await finishMove(this.#host, session);
    await this.#host.tasks.report(id, { type: "wait-ended", on: "task" });
    this.#host.workload.wake();
  }
}
