import { Refusal } from "../../base/errors.ts";
import { count, quote, unquote } from "../../base/text.ts";
import { agentOf, hasAgent } from "../../config/agents.ts";
import { isSandboxed } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";
import type { SpawnParameters, SpawnRequest } from "../../domain/spawn.ts";
import { denialOf, policyOf, removalOf } from "../../tools/policy.ts";
import { EXEC, SESSIONS_SPAWN, WRITE } from "../../tools/spawn-traits.ts";

function refuseIf(condition: unknown, message: string): void {
  if (condition) throw new Refusal(message);
}

/** What holds for any spawn by this caller, whatever the child would be. */
export function checkCaller(
  settings: Settings,
  { caller, requester, parameters }: SpawnRequest,
  busyChildren: number,
): void {
  const { maxSpawnDepth, maxChildrenPerAgent } = agentOf(settings, caller.agentId).subagents;
  const denial = denialOf(SESSIONS_SPAWN, policyOf(settings, caller, { bound: false }));
  refuseIf(denial, `Spawning is turned off here: \`${denial}\` covers \`sessions_spawn\`.`);
  refuseIf(caller.depth >= maxSpawnDepth, `\`maxSpawnDepth\` is ${maxSpawnDepth}, so this session cannot spawn.`);
  refuseIf(
    parameters.resumeSessionId && requester.kind === "session" && isSandboxed(settings, caller),
    "A confined agent cannot read other sessions' histories, so it cannot resume one. A person can, with `/acp spawn`.",
  );
  refuseIf(
    busyChildren >= maxChildrenPerAgent,
    `You have ${count(busyChildren, "sub-agent")} at work, which is the limit (\`maxChildrenPerAgent\`). Wait for one, or kill one.`,
  );
}

export function checkParameters(settings: Settings, parameters: SpawnParameters): void {
  const { enabled, spawnSessions } = settings.config.channels.discord.threadBindings;
  const { thread, mode, cleanup, task, runtime } = parameters;
  const off = `channels.discord.threadBindings.${enabled ? "spawnSessions" : "enabled"}`;
  refuseIf(thread && !(enabled && spawnSessions), `\`${off}\` is false. Turn it on, or spawn with \`thread: false\`.`);
  refuseIf(
    mode === "session" && !thread,
    "The mode `session` needs a thread. Set `thread: true`, or use the mode `run`.",
  );
  const isSession = modeOf(parameters) === "session";
  refuseIf(
    isSession && cleanup === "delete",
    "`cleanup: delete` cannot go with the mode `session`. Use the mode `run`.",
  );
  refuseIf(!task && !(runtime === "acp" && isSession), "This spawn needs a `task`. Say what the agent is to do.");
  if (runtime === "acp") {
    refuseIf(parameters.attachments?.length, "ACP agents take no `attachments`. Write the files to the workspace.");
  } else {
    refuseIf(parameters.resumeSessionId, "`resumeSessionId` is only for `runtime: acp`.");
    refuseIf(parameters.streamTo, "`streamTo` is only for `runtime: acp`.");
  }
}

export function modeOf({ mode, thread }: SpawnParameters): "run" | "session" {
  return mode ?? (thread ? "session" : "run");
}

/** The entry of `agents.list` that a native child runs as. */
export function chooseAgent(settings: Settings, caller: Session, typed: string | undefined): string {
  const { requireAgentId, allowAgents = [] } = agentOf(settings, caller.agentId).subagents;
  refuseIf(requireAgentId && !typed?.trim(), "`subagents.requireAgentId` is set. Name the agent to spawn.");
  const id = unquote(typed ?? "").toLowerCase() || caller.agentId;
  const known = settings.config.agents.list.map((agent) => agent.id).join(", ");
  refuseIf(!hasAgent(settings, id), `There is no agent ${quote(id)}. Use one of ${known}, or add it to agents.list.`);
  const allowed = spawnableAgents(settings, caller.agentId);
  refuseIf(
    !allowed.includes(id),
    `The agent ${quote(id)} is not in \`subagents.allowAgents\` (${[...new Set([...allowed, ...allowAgents])].join(", ")}). Add it there, or use one of those.`,
  );
  return id;
}

export function spawnableAgents(settings: Settings, callerId: string): string[] {
  const { allowAgents = [] } = agentOf(settings, callerId).subagents;
  const ids = settings.config.agents.list.map(({ id }) => id);
  return ids.filter((id) => id === callerId || allowAgents.includes(id) || allowAgents.includes("*"));
}

/** A child never has more reach than the sandbox and the policy leave its caller. */
export function checkChild(
  settings: Settings,
  { caller, parameters }: Pick<SpawnRequest, "caller" | "parameters">,
  child: Session,
): void {
  if (child.acp) {
    refuseIf(
      parameters.sandbox === "require" && !isSandboxed(settings, child),
      "This coding agent would run outside the sandbox, so `sandbox: require` cannot hold. Remove `acp.sandbox: false` from the config.",
    );
    for (const session of [caller, child]) {
      for (const tool of [WRITE, EXEC]) {
        const removedBy = removalOf(tool, policyOf(settings, session, { bound: false }));
        refuseIf(
          removedBy,
          `Coding agents run commands and write files, but \`${removedBy}\` removes \`${tool.name}\` here. Allow it, or spawn a sub-agent.`,
        );
      }
    }
  } else if (!isSandboxed(settings, child)) {
    const fix = `Set \`sandbox.mode\` for the agent ${quote(child.agentId)}`;
    refuseIf(isSandboxed(settings, caller), `A sandboxed session cannot spawn one that is not. ${fix}.`);
    refuseIf(parameters.sandbox === "require", `\`sandbox: require\` needs a sandboxed agent. ${fix}.`);
  }
}
