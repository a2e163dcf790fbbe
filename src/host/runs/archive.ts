import { MINUTE } from "../../base/clock.ts";
import { Deadlines } from "../../base/deadlines.ts";
import { inBackground } from "../../base/log.ts";
import { agentOf } from "../../config/agents.ts";
import { workspaceOf } from "../../config/session-settings.ts";
import type { Run } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import type { Runtimes } from "../../runtimes/runtimes.ts";
import type { WorkerServices } from "../../transport/services.ts";
import { removeAttachments } from "../../workspace/files/attachments.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";

interface Parts extends Pick<HostContext, "sessions" | "workload" | "transcripts"> {
  steps: Steps;
  runtimes: Runtimes;
}

/** Frees a spawned session's resources once it has been unbound and idle for long enough. Its transcript stays. */
export class Archive {
  readonly deadlines: Deadlines;
  readonly #services: WorkerServices;
  readonly #parts: Parts;

  constructor(services: WorkerServices, parts: Parts) {
    this.#services = services;
    this.#parts = parts;
    this.deadlines = new Deadlines(services.clock, (key) =>
      inBackground(services.log, "archiving a session", this.#archiveIfDue(key)),
    );
    services.reloader.on("reloaded", () => inBackground(services.log, "reading the resting sessions", this.load()));
  }

  async load(): Promise<void> {
    const { store, worker, clock } = this.#services;
    for (const resting of await store.resting.list()) {
      if (resting.worker === worker) this.deadlines.set(resting.key, clock.now());
    }
  }

  /** What a spawn's `mode` and `cleanup` ask for when its run ends. */
  async noteRunEnd(run: Run): Promise<void> {
    const { store, settings, worker, clock, poster } = this.#services;
    const session = await this.#parts.sessions.get(run.sessionKey);
    if (!run.opensSession || session.mode !== "run") return;
    if (!settings.config.tools.sessions_spawn.attachments.retainOnSessionKeep) await this.#dropAttachments(session);
    const resting = { key: session.key, worker, since: clock.now(), atOnce: session.cleanup === "delete" };
    await store.resting.save(resting);
    const thread = await this.#parts.sessions.threadOf(session.key);
    if (thread) await poster.post(`unbind/${run.id}`, thread, { kind: "unbind", sessionKey: session.key });
  }

  /** Starts the wait, if the session is one that gets archived. */
  async review(key: string): Promise<void> {
    const { store, worker, clock } = this.#services;
    if (!(await store.resting.find(key))) {
      if ((await this.#parts.sessions.threadOf(key)) || !(await this.#parts.sessions.find(key))?.depth) return;
      await store.resting.save({ key, worker, since: clock.now() });
    }
    this.deadlines.set(key, clock.now());
  }

  /** Ends the session's processes and frees its memory. Its next turn brings them back. */
  async release(session: Session): Promise<void> {
    this.#parts.transcripts.forget(session.key);
    await this.#parts.runtimes.release(session);
  }

  async archive(key: string): Promise<void> {
    const { settings, store, clock, bus } = this.#services;
    const session = await this.#parts.sessions.get(key);
    await this.release(session);
    const retains = settings.config.tools.sessions_spawn.attachments.retainOnSessionKeep;
    if (!retains || session.cleanup === "delete") await this.#dropAttachments(session);
    await this.#parts.steps.run((feature) => feature.closeSession?.(session));
    await this.#parts.sessions.update(key, () => ({ archivedAt: clock.now() }));
    await store.resting.remove(key);
    bus.publish("lifecycle", { type: "archived", sessionKey: key });
  }

  async #archiveIfDue(key: string): Promise<void> {
    const { store, settings, clock } = this.#services;
    // This is checked again when its work or its binding ends.
    if (this.#parts.workload.isBusy(key)) return;
    await this.#parts.workload.whenIdle(key, async () => {
      const [resting, session] = await Promise.all([store.resting.find(key), this.#parts.sessions.find(key)]);
      if (!resting || this.#parts.workload.isBusy(key)) return;
      if (!session || session.depth === 0) return store.resting.remove(key);
      if (resting.atOnce) return this.archive(key);
      const waitMs = agentOf(settings, session.agentId).subagents.archiveAfterMinutes * MINUTE;
      if (waitMs === 0 || (await this.#parts.sessions.threadOf(key))) return store.resting.remove(key);
      const due = Math.max(resting.since, session.lastTurnAt ?? 0) + waitMs;
      if (due <= clock.now()) return this.archive(key);
      this.deadlines.set(key, due);
    });
  }

  async #dropAttachments(session: Session): Promise<void> {
    if (!session.attachmentsDir) return;
    await removeAttachments(workspaceOf(this.#services.settings, session), session.attachmentsDir);
  }
}
