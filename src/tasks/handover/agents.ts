import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../base/errors.ts";
import { quote, unquote } from "../../base/text.ts";
import { agentOf } from "../../config/agents.ts";
import { NO_MODEL, offeredModels, parseModel, providerOf } from "../../config/providers.ts";
import { isSandboxed, runsWithoutApproval } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { SessionAgent } from "../../domain/handover.ts";
import type { Session } from "../../domain/session.ts";
import { isDue } from "../../domain/usage-limit.ts";
import { loginOf } from "../../features/usage-limits/login.ts";
import { checkChild, chooseAgent, spawnableAgents } from "../../host/spawn/rules.ts";
import { installedHarnesses, resolveHarness } from "../../runtimes/acp/harnesses.ts";
import type { TaskHost } from "../context.ts";
import { competitorOf } from "../league/competitor.ts";
import { agentChoiceOf } from "../projects/agent.ts";

/**
 * The agent that `name` stands for, read as a project's `agent` is. It refuses one that the session could not have
 * spawned, so a hand-over gives nobody more reach than a spawn does.
 */
export async function successorNamed(host: TaskHost, session: Session, name: string): Promise<SessionAgent> {
  const { settings } = host;
  const agent = { ...identityOf(settings, session, name), confinement: confinementOf(settings, session) };
  const successor = { ...session, ...agent };
  checkChild(settings, { caller: session, parameters: {} }, successor);
  const isSame = successor.acp
    ? successor.acp.harness === session.acp?.harness
    : successor.agentId === session.agentId && competitorOf(settings, successor) === competitorOf(settings, session);
  if (isSame) throw new Refusal(`${quote(name)} has this task already. Choose another agent.`);
  if (await isAtLimit(host, successor))
    throw new Refusal(`${quote(name)} is at its usage limit. Choose another agent.`);
  return agent;
}

export async function isAtLimit({ settings, store, worker, clock }: TaskHost, session: Session): Promise<boolean> {
  const login = loginOf(settings, session);
  const limits = (await store.usageLimits.list()).filter((limit) => limit.worker === worker);
  return limits.some((limit) => isDeepStrictEqual(limit.login, login) && !isDue(limit, clock.now()));
}

/** Those of `names` that could take the session over now, in their order. */
export async function usableAgents(host: TaskHost, session: Session, names: string[]): Promise<string[]> {
  const usable: string[] = [];
  for (const name of new Set(names)) {
    try {
      await successorNamed(host, session, name);
      usable.push(name);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }
  return usable;
}

/** Coding agents, then native agents, then models. */
export function configuredAgents(settings: Settings, { agentId }: Session): string[] {
  const natives = spawnableAgents(settings, agentId).filter((id) => id !== agentId);
  return [...installedHarnesses(settings), ...natives, ...offeredModels(settings)];
}

function identityOf(settings: Settings, session: Session, name: string): Omit<SessionAgent, "confinement"> {
  const { runtime, agentId: typed, model } = agentChoiceOf(settings, { agent: unquote(name) });
  if (runtime === "acp") return { agentId: session.agentId, acp: { harness: resolveHarness(settings, typed).id } };
  if (model) return { agentId: session.agentId, models: [parseModel(settings, model)], acp: undefined };
  const agentId = chooseAgent(settings, session, typed);
  const [primary] = agentOf(settings, agentId).models;
  if (!primary) throw new Refusal(NO_MODEL);
  providerOf(settings, primary);
  return { agentId, models: undefined, acp: undefined };
}

/** A sandbox that only the outgoing agent's kind or settings gave it must hold its successor too. */
function confinementOf(settings: Settings, session: Session): Session["confinement"] {
  if (session.confinement || !isSandboxed(settings, session)) return session.confinement;
  return runsWithoutApproval(settings, session) ? {} : { asks: true };
}
