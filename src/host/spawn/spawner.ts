import { MINUTE, SECOND } from "../../base/clock.ts";
import { Refusal, ShuttingDown, Unreachable } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import { UnderWay } from "../../base/under-way.ts";
import { backoff, sleep } from "../../base/waiting.ts";
import { workspaceOf } from "../../config/session-settings.ts";
import { DISCORD_ADDRESS } from "../../domain/addresses.ts";
import type { Requester } from "../../domain/run.ts";
import { nameOf } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Spawned, SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import { FRONT_SESSIONS, type FrontSessionsApi } from "../../transport/contracts/front-sessions.ts";
import { THREADS, type ThreadsApi } from "../../transport/contracts/threads.ts";
import type { WorkerServices } from "../../transport/services.ts";
import {
  checkAttachments,
  hasAttachments,
  removeAttachments,
  writeAttachments,
} from "../../workspace/files/attachments.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";
import type { Endings } from "../runs/endings.ts";
import type { SpawnQueue } from "../spawn-queue/queue.ts";
import { beginsConfined } from "./default-sandbox.ts";
import { forkTranscript } from "./fork.ts";
import { planSpawn } from "./plan.ts";
import { checkCaller } from "./rules.ts";
import { waitForThread } from "./thread-wait.ts";

const OWN_FAULT = "Bobbin hit a fault of its own; its log has the details. Spawn it again.";

/** Tries, over about a minute, after which a spawn that Discord turns away slows down and says so. */
const QUICK_TRIES = 16;

const UNDO_GRACE_MS = 5 * SECOND;

type Launched = Pick<Spawned, "thread" | "threadOpensAt">;

interface Parts extends Pick<HostContext, "sessions" | "inbox" | "runs" | "workload"> {
  endings: Endings;
  steps: Steps;
  queue: SpawnQueue;
}

/** The one path by which a session is spawned. It ends whole or leaves nothing, also across a crash. */
export class Spawner {
  readonly #requesters = new KeyedMutex();
  readonly #undoing: UnderWay;
  readonly #services: WorkerServices;
  readonly #parts: Parts;
  readonly #threads: ThreadsApi;
  readonly #front: FrontSessionsApi;
  readonly #stopping: AbortSignal;

  constructor(services: WorkerServices, parts: Parts, stopping: AbortSignal) {
    this.#stopping = stopping;
    this.#services = services;
    this.#undoing = new UnderWay(services.clock);
    this.#parts = parts;
    this.#threads = THREADS.at(services.bus, DISCORD_ADDRESS);
    this.#front = FRONT_SESSIONS.at(services.bus, DISCORD_ADDRESS);
  }

  /** One at a time for each requester, or two could pass the child limit together. */
  spawn(request: SpawnRequest): Promise<Spawned> {
    const { requester } = request;
    const spawn = (): Promise<Spawned> => this.#parts.steps.aroundSpawn(request, () => this.#spawn(request));
    return this.#requesters.run(requester.kind === "person" ? requester.person.id : requester.key, spawn);
  }

  /** Finishes, in the background, the spawns that the last process left half made. Returns their sessions' keys. */
  async recover(): Promise<string[]> {
    const { store, worker } = this.#services;
    const plans = (await store.spawns.list()).filter((plan) => plan.worker === worker);
    for (const plan of plans) await this.#register(plan);
    for (const plan of plans) this.#finishInBackground(plan);
    return plans.map(({ session }) => session.key);
  }

  /** An undo removes a folder that the next start would make again, so it must not outlast this one. */
  stop(): Promise<void> {
    return this.#undoing.unwind(UNDO_GRACE_MS);
  }

  async #spawn(request: SpawnRequest): Promise<Spawned> {
    const { settings, store } = this.#services;
    const { sessions, workload, queue } = this.#parts;
    const { attachments = [], resumeSessionId } = request.parameters;
    checkCaller(settings, request, await this.#busyChildrenOf(request.requester));
    const plan = await planSpawn(this.#services, this.#parts.steps, request);
    const { session, mail } = plan;
    const spawned: Spawned = { status: "accepted", runId: mail?.runId, childSessionKey: session.key };
    if (plan.ownsWorktree && session.worktree) {
      spawned.worktree = { path: session.worktree.path, branch: session.worktree.branch };
    }
    if (await sessions.find(session.key)) return { ...spawned, thread: await sessions.threadOf(session.key) };

    const queuePlace = mail?.run.queuesUnder && (await queue.nextPlace(session.startedBy, mail.run.queuesUnder));
    // One that follows a task takes its place in line only once that is ready.
    if (queuePlace && !plan.follows) {
      plan.isQueued = true;
      spawned.queuePlace = queuePlace;
    }
    const files =
      attachments.length > 0 && checkAttachments(attachments, settings.config.tools.sessions_spawn.attachments);
    if (session.acp) {
      const { payer: userId, place } = request;
      const resumedFrom = resumeSessionId
        ? await this.#front.checkResume({ userId, place, resumeSessionId })
        : undefined;
      session.acp = { ...session.acp, resumedFrom, isConfined: await beginsConfined(this.#services, session, place) };
    }

    await store.spawns.save(plan);
    try {
      await this.#register(plan);
      if (files && session.attachmentsDir) {
        spawned.attachments = await writeAttachments(workspaceOf(settings, session), session.attachmentsDir, files);
      }
      // The thread can be written in before the task is stored, and the task must have the first turn.
      const launched = await workload.whenIdle(session.key, () => this.#launch(plan, false));
      if (launched.threadOpensAt) {
        inBackground(this.#services.log, "finishing a spawn", this.#finishAt(launched.threadOpensAt, plan));
      }
      return { ...spawned, ...launched };
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      // The Discord process went away after it had bound the thread, so the spawn must be finished, not undone.
      const thread = error instanceof Unreachable && (await sessions.threadOf(session.key));
      if (thread) {
        this.#finishInBackground(plan);
        return { ...spawned, thread };
      }
      this.#stopping.throwIfAborted();
      await this.#undoing.add(this.#undo(plan));
      throw error;
    }
  }

  /** A person's do not count here: beyond their limit, they wait in the queue. */
  async #busyChildrenOf(requester: Requester): Promise<number> {
    const { sessions, workload } = this.#parts;
    if (requester.kind === "person") return 0;
    return (await sessions.findAll(workload.busyKeys())).filter(({ lineage }) => lineage[0] === requester.key).length;
  }

  /** From here on the child counts towards the limit, and its requester waits for it. */
  async #register(plan: SpawnPlan): Promise<void> {
    const { session, mail } = plan;
    await this.#parts.sessions.create(session);
    if (mail) await this.#parts.runs.open(mail.run);
  }

  async #launch(plan: SpawnPlan, isRetry: boolean): Promise<Launched> {
    const { settings, store, worker } = this.#services;
    const { inbox } = this.#parts;
    const { session, mail } = plan;
    let launched: Launched = {};
    if (!mail || !(await inbox.knows(mail))) {
      if (session.acp?.sessionId) await this.#front.takeConversation({ key: session.key });
      if (!plan.isQueued) await this.#parts.steps.run((feature) => feature.openSession?.(session));
      if (plan.forkFrom) await forkTranscript(store, plan.forkFrom, session);
      const opened = plan.thread && (await this.#threads.openThread({ ...plan.thread, session, isRetry }));
      launched = opened && "opensAt" in opened ? { threadOpensAt: opened.opensAt } : { thread: opened };
      await store.workers.addFolder(worker, workspaceOf(settings, session));
      if (launched.threadOpensAt) {
        // The fork is done, and must not take in what is said during the wait.
        await store.spawns.save({ ...plan, forkFrom: undefined });
        return launched;
      }
      await this.#parts.steps.run((feature) => feature.afterSpawn?.(plan));
      this.#services.bus.publish("lifecycle", { type: "spawned", sessionKey: session.key });
      if (mail) await inbox.accept(mail);
    }
    await store.spawns.remove(session.key);
    return launched;
  }

  async #undo({ session, mail }: SpawnPlan): Promise<void> {
    const { settings, store } = this.#services;
    if (session.attachmentsDir) await removeAttachments(workspaceOf(settings, session), session.attachmentsDir);
    await this.#parts.steps.run((feature) => feature.closeSession?.(session));
    if (mail) await this.#parts.runs.close(mail.run);
    await this.#parts.sessions.deleteWithTranscript(session.key);
    await store.copies.remove(session.key);
    await store.spawns.remove(session.key);
  }

  #finishInBackground(plan: SpawnPlan): void {
    const finishing = this.#parts.workload.whenIdle(plan.session.key, () => this.#finishLate(plan, true));
    const finished = finishing.then((opensAt) => (opensAt ? this.#finishAt(opensAt, plan) : undefined));
    inBackground(this.#services.log, "finishing a spawn", finished);
  }

  /** The wait holds no lock, so the session can be stopped, and its requester can go on. */
  #finishAt(opensAt: number, plan: SpawnPlan): Promise<void> {
    const { session, thread } = plan;
    const rest = { ...plan, forkFrom: undefined };
    return waitForThread(this.#services, this.#stopping, { session, at: thread?.at ?? session.origin, opensAt }, () =>
      this.#parts.workload.whenIdle(session.key, () => this.#finishLate(rest, false)),
    );
  }

  /** Whether it was stopped or closed before it had a thread. */
  async #isCancelled({ session, mail, thread }: SpawnPlan): Promise<boolean> {
    const { sessions, runs } = this.#parts;
    if (!thread || (await sessions.threadOf(session.key))) return false;
    return mail ? !runs.get(mail.run.id) : Boolean((await sessions.get(session.key)).archivedAt);
  }

  /**
   * Nobody waits for a reply any more, so a refusal reaches the requester as the run's announce.
   * Returns when to try again, at Discord's limit on new threads.
   */
  async #finishLate(plan: SpawnPlan, isRetry: boolean): Promise<number | undefined> {
    const { settings, clock, store, poster, log } = this.#services;
    const { session } = plan;
    const mail = plan.mail?.mention ? { ...plan.mail, mention: { ...plan.mail.mention, isLate: true } } : plan.mail;
    for (let attempt = 0; ; attempt++) {
      try {
        if (await this.#isCancelled(plan)) break;
        if (session.attachmentsDir && !(await hasAttachments(workspaceOf(settings, session), session.attachmentsDir))) {
          throw new Refusal("Bobbin stopped before the attachments were written. Spawn it again.");
        }
        return (await this.#launch({ ...plan, mail }, isRetry || attempt > 0)).threadOpensAt;
      } catch (error) {
        if (error instanceof ShuttingDown) throw error;
        if (error instanceof Unreachable) {
          if (attempt === QUICK_TRIES && plan.thread) {
            log.warn({ err: error, session: session.key }, "A spawn still has no thread.");
            const text = `${quote(nameOf(session))} has not started yet: Discord does not open its thread. Bobbin keeps trying.`;
            await poster.post(`spawn-late/${sessionIdOf(session.key)}`, session.origin, { kind: "notice", text });
          }
          await sleep(clock, backoff(attempt, 100, attempt < QUICK_TRIES ? 5 * SECOND : MINUTE), this.#stopping);
          continue;
        }
        if (!(error instanceof Refusal)) log.error({ err: error, session: session.key }, "A spawn failed.");
        const text = error instanceof Refusal ? error.message : OWN_FAULT;
        if (mail) await this.#parts.endings.cancel(mail.run, { status: "error", reason: text });
        else await poster.post(`spawn/${sessionIdOf(session.key)}`, session.origin, { kind: "notice", text });
        break;
      }
    }
    await store.spawns.remove(session.key);
    return undefined;
  }
}
