import { EventEmitter } from "node:events";
import { SECOND } from "../../base/clock.ts";
import type { Logger } from "../../base/log.ts";
import type { Settings } from "../../config/settings.ts";
import { isWithin } from "../files/paths.ts";
import type { Priority } from "../processes/priority.ts";
import type { Breach } from "./breach.ts";
import type { Enforcer } from "./enforcer.ts";
import type { Ended, LimitScope, Watched } from "./watched.ts";

const INTERVAL_MS = SECOND;

/** A coding agent outlasts its commands and answers for them, and a background job's checkout does not last. */
const isLookedBackAt = ({ kind, priority }: LimitScope & { priority: Priority }): boolean =>
  kind !== "agent" && priority !== "lowest";

/** Whether what `other` writes could pass for the growth of a workspace that is not the session's own. */
const isNeighbour = ({ session, workspace }: Watched, other: Watched): boolean =>
  !session.worktree &&
  other.session.key !== session.key &&
  (isWithin(workspace, other.workspace) || isWithin(other.workspace, workspace));

/**
 * Looks at the sessions' processes once a second, while there are any. They use memory and disk in real time, so it
 * does not follow the bot's clock.
 */
export class LimitWatch extends EventEmitter<{ ended: [Ended] }> {
  readonly #watched = new Set<Watched>();
  readonly #settings: Settings;
  readonly #log: Logger;
  #enforcer?: Enforcer;
  #timer?: NodeJS.Timeout;

  constructor(settings: Settings, log: Logger) {
    super();
    this.#settings = settings;
    this.#log = log;
  }

  add(watched: Watched): void {
    for (const other of this.#watched) {
      if (isNeighbour(watched, other)) watched.hadNeighbour = true;
      if (isNeighbour(other, watched)) other.hadNeighbour = true;
    }
    this.#watched.add(watched);
    this.#schedule();
  }

  delete(watched: Watched): void {
    this.#watched.delete(watched);
  }

  /** Call it before a child starts, and `lookBack` once that has exited by itself. */
  async noteStart(scope: LimitScope, priority: Priority): Promise<void> {
    if (!isLookedBackAt({ ...scope, priority })) return;
    await (await this.#loadEnforcer()).disks.noteStart(scope).catch((error: unknown) => this.#warn(error));
  }

  /** The limit that a command has passed between two looks. */
  async lookBack(watched: Watched): Promise<Breach | undefined> {
    if (!isLookedBackAt(watched) || watched.hadNeighbour) return undefined;
    const { disks } = await this.#loadEnforcer();
    const found = await disks.lookBack(watched).catch((error: unknown) => this.#warn(error));
    if (found) this.emit("ended", { ...found, watched, isAgent: false });
    return found?.breach;
  }

  async #loadEnforcer(): Promise<Enforcer> {
    const { Enforcer } = await import("./enforcer.ts");
    this.#enforcer ??= new Enforcer(this.#settings, this.#log, this.#watched, (ended) => this.emit("ended", ended));
    return this.#enforcer;
  }

  #warn(error: unknown): undefined {
    this.#log.warn({ err: error }, "The sessions' limits could not be checked");
  }

  #schedule(): void {
    if (this.#watched.size > 0) this.#timer ??= setTimeout(() => void this.#look(), INTERVAL_MS).unref();
  }

  async #look(): Promise<void> {
    try {
      if (this.#watched.size === 0) return;
      await (await this.#loadEnforcer()).look();
    } catch (error) {
      this.#warn(error);
    } finally {
      this.#timer = undefined;
      this.#schedule();
    }
  }
}
