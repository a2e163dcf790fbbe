import type { UsageUpdate } from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { Settings } from "../../config/settings.ts";
import type { AcpState } from "../../domain/session.ts";
import { NO_USAGE, type Usage } from "../../domain/usage.ts";
import { configuredPrice, type Tokens, usageOf } from "../native/model-facts.ts";
import type { Turn } from "../runtime.ts";
import type { HarnessFacts } from "./built-in.ts";

const tokens = z.number().min(0).catch(0);
/** Not in the stable protocol yet. It never counts more than one turn. */
const promptAnswer = z.object({
  usage: z.object({
    inputTokens: tokens,
    outputTokens: tokens,
    totalTokens: tokens,
    thoughtTokens: tokens,
    cachedReadTokens: tokens,
    cachedWriteTokens: tokens,
  }),
});

export function updateAcp(turn: Turn, change: Partial<AcpState>): Promise<void> {
  return turn.update(({ acp }) => (acp ? { acp: { ...acp, ...change } } : {}));
}

const COMPACTED_SHARE = 0.8;
const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** A turn's usage at the agent's `cost` in the config, if it has one. That wins over what the agent reports. */
export function configuredUsage({ config }: Settings, { session }: Turn, used = NO_TOKENS): Usage | undefined {
  const cost = config.acp.agents[session.acp?.harness ?? ""]?.cost;
  return cost && usageOf({ priceOf: (counts) => configuredPrice(cost, counts) }, used);
}

function totalOf({ cost }: UsageUpdate): number | undefined {
  return cost?.currency.toUpperCase() === "USD" && cost.amount >= 0 ? cost.amount : undefined;
}

/** Turns one process's running total into charges. */
export class UsageMeter {
  readonly #settings: Settings;
  readonly #facts: HarnessFacts;
  /** The total that this process last stood at. Unknown: the session's stored one. */
  #total?: number;
  #priced = false;
  /** The turn's cost cannot be told from that of a history which Bobbin never saw. */
  #blurred = false;

  constructor(settings: Settings, facts: HarnessFacts) {
    this.#settings = settings;
    this.#facts = facts;
  }

  /** What an agent reports before its first prompt was spent earlier. */
  startFrom(update: UsageUpdate): void {
    this.#total = totalOf(update) ?? this.#total;
  }

  beginTurn(): void {
    this.#priced = false;
    this.#blurred = false;
  }

  async report(turn: Turn, update: UsageUpdate): Promise<void> {
    const { context, acp } = turn.session;
    if (update.size > 0 && (context?.used !== update.used || context.window !== update.size)) {
      await turn.update(() => ({ context: { used: update.used, window: update.size } }));
    }
    // A context that shrank by this much has been compacted, and a summary may leave the briefing out.
    if (acp?.briefedIn && context && update.used < context.used * COMPACTED_SHARE)
      await updateAcp(turn, { briefedIn: undefined });
    const total = totalOf(update);
    if (total === undefined) return;
    const known = this.#total ?? acp?.reportedUsd;
    // A total that fell has gone back to where the last process began, or else to zero.
    const before = [known ?? total, acp?.baselineUsd ?? 0].find((usd) => usd <= total) ?? 0;
    const baselineUsd = this.#total === undefined ? before : acp?.baselineUsd;
    this.#blurred ||= known === undefined;
    this.#total = total;
    // Agents report 0 for a model whose price they do not know.
    this.#priced ||= total > 0;
    if (total > before && !configuredUsage(this.#settings, turn))
      await turn.charge({ ...NO_USAGE, usd: total - before });
    if (total !== acp?.reportedUsd || baselineUsd !== acp.baselineUsd) {
      await updateAcp(turn, { reportedUsd: total, baselineUsd });
    }
  }

  async endTurn(turn: Turn, answer: unknown): Promise<void> {
    const usage = promptAnswer.safeParse(answer).data?.usage;
    const unpriced = !this.#priced || this.#blurred;
    if (!usage) {
      const unknown = configuredUsage(this.#settings, turn) ?? { ...NO_USAGE, unpriced };
      return unknown.unpriced ? turn.charge(unknown) : undefined;
    }
    const { inputTokens, outputTokens, totalTokens, thoughtTokens, cachedReadTokens, cachedWriteTokens } = usage;
    // Only the total tells whether an agent counts cached tokens inside its input, and thoughts inside its output.
    const cache = cachedReadTokens + cachedWriteTokens;
    const input = inputTokens + (totalTokens >= inputTokens + outputTokens + cache ? cache : 0);
    const output = outputTokens + (totalTokens >= input + outputTokens + thoughtTokens ? thoughtTokens : 0);
    const undercounted = this.#facts.countsLastCallOnly;
    const used = { input, output, cacheRead: cachedReadTokens, cacheWrite: cachedWriteTokens };
    const priced = configuredUsage(this.#settings, turn, used);
    await turn.charge({ input, output, cached: cachedReadTokens, usd: 0, unpriced, undercounted, ...priced });
  }
}
