import { hasAgent } from "../../config/agents.ts";
import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import type { SpawnParameters, SpawnRequest } from "../../domain/spawn.ts";

/** What a project's `agent` stands for. A native agent wins over a coding agent of the same name. */
export function agentChoiceOf(settings: Settings, { agent }: Pick<Project, "agent">): SpawnParameters {
  if (!agent) return {};
  if (agent.includes("/")) return { runtime: "subagent", model: agent };
  const agentId = agent.toLowerCase();
  return { runtime: hasAgent(settings, agentId) ? "subagent" : "acp", agentId };
}

/** Fills in the project's agent, unless the request has chosen another. */
export function withAgentOf(settings: Settings, project: Project, request: SpawnRequest): SpawnRequest {
  const { caller, parameters } = request;
  const { runtime, agentId, model } = agentChoiceOf(settings, project);
  // A `model` with no runtime is a native one.
  const asked = parameters.runtime ?? (parameters.model ? "subagent" : runtime);
  if (!runtime || parameters.agentId || asked !== runtime) return request;
  return {
    ...request,
    // As with a channel's own agent, its rules apply, and `allowAgents` need not list it.
    caller: runtime === "subagent" && agentId ? { ...caller, agentId } : caller,
    parameters: { ...parameters, runtime, agentId, model: parameters.model ?? model },
  };
}
