import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { workspaceOf } from "../../config/session-settings.ts";
import type { SentFile } from "../../domain/mail.ts";
import type { Ending, Run } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import type { RevisedTask, SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import type { LimitReport } from "../../domain/usage-limit.ts";
import type { Wait } from "../../domain/wait.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import type { Services } from "../../transport/services.ts";
import { ensureWorkspace } from "../../workspace/files/paths.ts";
import type { HostFeature } from "./feature.ts";

/** Runs the features' steps. The rest of the host knows no feature but through this. */
export class Steps {
  readonly #services: Services;
  readonly #features: HostFeature[];

  constructor(services: Services, features: HostFeature[]) {
    this.#services = services;
    this.#features = features;
  }

  /** One feature after the other. The first failure ends it. */
  async run(step: (feature: HostFeature) => Promise<void> | undefined): Promise<void> {
    for (const feature of this.#features) await step(feature);
  }

  aroundSpawn<T>(request: SpawnRequest, spawn: () => Promise<T>): Promise<T> {
    return this.#features.reduceRight(
      (inner, feature) => () => feature.aroundSpawn?.(request, inner) ?? inner(),
      spawn,
    )();
  }

  async planSpawn(draft: SpawnPlan, request: SpawnRequest): Promise<SpawnPlan> {
    let plan = draft;
    for (const feature of this.#features) plan = (await feature.planSpawn?.(plan, request)) ?? plan;
    return plan;
  }

  async planRevision(draft: RevisedTask): Promise<RevisedTask> {
    let revised = draft;
    for (const feature of this.#features) revised = (await feature.planRevision?.(revised)) ?? revised;
    return revised;
  }

  /** Returns the session's folder, ready to work in. */
  async openSession(session: Session): Promise<string> {
    const { settings } = this.#services;
    await this.run((feature) => feature.openSession?.(session));
    const folder = workspaceOf(settings, session);
    await ensureWorkspace(settings, folder);
    return folder;
  }

  async readFile(turn: Turn, file: SentFile): Promise<string | undefined> {
    for (const feature of this.#features) {
      const text = await feature.readFile?.(turn, file);
      if (text !== undefined) return text;
    }
    return undefined;
  }

  afterTurn(turn: Turn, ending: Ending): Promise<void> {
    return this.#runAfter(turn, (feature) => feature.afterTurn?.(turn, ending));
  }

  afterParking(turn: Turn, report: LimitReport): Promise<void> {
    return this.#runAfter(turn, (feature) => feature.afterParking?.(turn, report));
  }

  /** The agent has already stopped, so one feature's failure does not skip the other features. */
  async #runAfter(turn: Turn, step: (feature: HostFeature) => Promise<void> | undefined): Promise<void> {
    for (const feature of this.#features) {
      try {
        await step(feature);
      } catch (error) {
        if (error instanceof ShuttingDown) throw error;
        if (error instanceof Refusal) await turn.notify(error.message);
        else if (error !== turn.signal.reason) this.#services.log.error({ err: error }, "A step after a turn failed.");
      }
    }
  }

  /** As in `afterTurn`, a failure holds nothing up. */
  async afterRun(run: Run): Promise<void> {
    for (const feature of this.#features) {
      try {
        await feature.afterRun?.(run);
      } catch (error) {
        if (error instanceof ShuttingDown) throw error;
        this.#services.log.error({ err: error }, "A step after a run failed.");
      }
    }
  }

  async waitsOf(session: Session): Promise<Wait[]> {
    return (await Promise.all(this.#features.map((feature) => feature.waitsOf?.(session) ?? []))).flat();
  }

  async admitTurn(session: Session): Promise<boolean> {
    for (const { admitTurn } of this.#features) if (admitTurn && !(await admitTurn(session))) return false;
    return true;
  }

  stopWork(fits: (session: Session) => boolean): string[] {
    return this.#features.flatMap((feature) => feature.stopWork?.(fits) ?? []);
  }

  async refusedPayers(): Promise<Set<string>> {
    const lists = await Promise.all(this.#features.map((feature) => feature.refusedPayers?.() ?? []));
    return new Set(lists.flat());
  }
}
