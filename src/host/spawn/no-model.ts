import { Refusal } from "../../base/errors.ts";
import { agentOf } from "../../config/agents.ts";
import { NO_MODEL } from "../../config/providers.ts";
import { modelsOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { AcpState, Session } from "../../domain/session.ts";
import type { SpawnRequest } from "../../domain/spawn.ts";
import { installedHarnesses, resolveHarness } from "../../runtimes/acp/harnesses.ts";
import { denialOf, policyOf } from "../../tools/policy.ts";
import { SESSIONS_SPAWN } from "../../tools/spawn-traits.ts";
import { checkChild } from "./rules.ts";

function hasOnlyCodingAgents(settings: Settings, session: Session): boolean {
  return modelsOf(settings, session).length === 0 && installedHarnesses(settings).length > 0;
}

/**
 * The coding agent that runs a session, if one does. A channel's or a DM's has one for as long as there is no model,
 * and is refused wherever `/acp spawn` would be.
 */
export function codingAgentOf(settings: Settings, session: Session): AcpState | undefined {
  if (session.depth > 0) return session.acp;
  if (!hasOnlyCodingAgents(settings, session)) return undefined;
  try {
    const kept = installedHarnesses(settings).find((id) => id === session.acp?.harness);
    const { id: harness } = resolveHarness(settings, settings.config.acp.defaultAgent ?? kept);
    const acp = session.acp?.harness === harness ? session.acp : { harness };
    const denial = denialOf(SESSIONS_SPAWN, policyOf(settings, session, { bound: false }));
    if (denial) throw new Refusal(`\`${denial}\` covers \`sessions_spawn\`.`);
    checkChild(settings, { caller: session, parameters: {} }, { ...session, depth: 1, acp });
    return acp;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(`${NO_MODEL}\nA coding agent cannot answer here either: ${error.message}`);
  }
}

/** For showing: none where it would be refused. */
export function agentInEffect(settings: Settings, session: Session): AcpState | undefined {
  try {
    return codingAgentOf(settings, session);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** With no model, a spawn that names no runtime, agent or model goes to the coding agent. */
export function withRuntime(settings: Settings, request: SpawnRequest): SpawnRequest {
  const { caller, parameters } = request;
  const { model, requireAgentId } = agentOf(settings, caller.agentId).subagents;
  const isChosen = parameters.runtime || parameters.agentId || parameters.model || model || requireAgentId;
  if (isChosen || !hasOnlyCodingAgents(settings, caller)) return request;
  return { ...request, parameters: { ...parameters, runtime: "acp" } };
}
