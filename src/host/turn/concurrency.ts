import { Semaphore } from "../../base/semaphore.ts";
import type { Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";
import type { Services } from "../../transport/services.ts";

/** The slots of `subagents.maxConcurrent`. Agents share the default limit, unless their entry sets one of its own. */
export class ConcurrencyLimits {
  readonly #byAgent = new Map<string, Semaphore>();
  readonly #settings: Settings;

  constructor({ settings, reloader }: Services) {
    this.#settings = settings;
    reloader.on("reloaded", () => {
      for (const [owner, slots] of this.#byAgent) slots.resize(this.#limitOf(owner));
    });
  }

  /** Undefined for a session that the limit does not count. */
  slotsOf({ depth, acp, agentId }: Session): Semaphore | undefined {
    const agent = this.#settings.config.agents.list.find(({ id }) => id === agentId);
    if (depth === 0 || acp || !agent) return undefined;
    const owner = agent.subagents?.maxConcurrent === undefined ? "" : agentId;
    const slots = this.#byAgent.get(owner) ?? new Semaphore(this.#limitOf(owner));
    this.#byAgent.set(owner, slots);
    return slots;
  }

  #limitOf(owner: string): number {
    const { list, defaults } = this.#settings.config.agents;
    return list.find(({ id }) => id === owner)?.subagents?.maxConcurrent ?? defaults.subagents.maxConcurrent;
  }
}
