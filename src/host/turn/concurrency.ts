import { Semaphore } from "../../base/semaphore.ts";
import { agentOf } from "../../config/agents.ts";
import type { Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";

/** The slots of `subagents.maxConcurrent`. Agents share the default limit, unless their entry sets one of its own. */
export class ConcurrencyLimits {
  readonly #byAgent = new Map<string, Semaphore>();
  readonly #settings: Settings;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Undefined for a session that the limit does not count. */
  slotsOf({ depth, acp, agentId }: Session): Semaphore | undefined {
    const agent = this.#settings.config.agents.list.find(({ id }) => id === agentId);
    if (depth === 0 || acp || !agent) return undefined;
    const owner = agent.subagents?.maxConcurrent === undefined ? "" : agentId;
    const slots = this.#byAgent.get(owner) ?? new Semaphore(agentOf(this.#settings, agentId).subagents.maxConcurrent);
    this.#byAgent.set(owner, slots);
    return slots;
  }
}
