import { agentOf, channelConfigAt } from "../config/agents.ts";
import { splitModelName } from "../config/providers.ts";
import type { Config, ToolRule } from "../config/schema.ts";
import { isSandboxed, modelsOf } from "../config/session-settings.ts";
import type { Settings } from "../config/settings.ts";
import type { Session } from "../domain/session.ts";
import { TOOL_GROUPS, TOOL_NAMES, type ToolName } from "./names.ts";

type Profile = Config["tools"]["profile"];

/** A rule, and the config key that it stands at. */
export interface Step extends ToolRule {
  key: string;
}

export interface Policy {
  profile: Profile;
  /** The config key of the section that sets the profile. */
  profileKey: string;
  /** Added to the profile. */
  alsoAllow: string[];
  /** Each can only narrow. */
  steps: Step[];
  depth: number;
  maxSpawnDepth: number;
}

export interface Verdict {
  tool: ToolName;
  /** The rule that took it away, if one did. */
  removedBy?: string;
}

const PROFILES: Record<Profile, readonly ToolName[]> = {
  minimal: ["session_status"],
  messaging: ["session_status", "message", "sessions_list", "sessions_history", "sessions_send"],
  coding: TOOL_NAMES.filter((tool) => tool !== "message"),
  full: TOOL_NAMES,
};
/** OpenClaw's other names for tools. */
const ALIASES = new Map<string, ToolName>([
  ["bash", "exec"],
  ["apply-patch", "apply_patch"],
]);
const SESSION_TOOLS: readonly ToolName[] = TOOL_GROUPS["group:sessions"];
const NOT_FOR_ORCHESTRATORS: readonly ToolName[] = ["sessions_send", "session_status"];

export function judgeTools(policy: Policy): Verdict[] {
  return TOOL_NAMES.map((tool) => ({ tool, removedBy: removalOf(tool, policy) }));
}

function removalOf(tool: ToolName, policy: Policy): string | undefined {
  const { profile, profileKey, alsoAllow, steps, depth, maxSpawnDepth } = policy;
  if (!PROFILES[profile].includes(tool) && !covers(alsoAllow, tool)) return `${profileKey}.profile "${profile}"`;
  for (const { key, allow, deny } of steps) {
    if (deny && covers(deny, tool)) return `${key}.deny`;
    if (allow?.length && !covers(allow, tool)) return `${key}.allow`;
  }
  if (depth >= maxSpawnDepth && SESSION_TOOLS.includes(tool)) return `subagents.maxSpawnDepth (${maxSpawnDepth})`;
  if (depth > 0 && NOT_FOR_ORCHESTRATORS.includes(tool)) return "depth (only a channel's or a DM's session has it)";
  return undefined;
}

/** The `deny` that covers a tool, whatever the profile and the `allow` lists say. */
export function denialOf(tool: ToolName, { steps }: Policy): string | undefined {
  const step = steps.find(({ deny }) => deny && covers(deny, tool));
  return step && `${step.key}.deny`;
}

export function covers(patterns: string[], tool: ToolName): boolean {
  const groups = Object.entries(TOOL_GROUPS).filter(([, tools]) => tools.some((member) => member === tool));
  const names = [tool, ...groups.map(([group]) => group)];
  return patterns.some((written) => {
    const name = written.trim().toLowerCase();
    const pattern = ALIASES.get(name) ?? name;
    // Otherwise `*s*` would take every tool of "group:fs".
    const candidates = pattern.startsWith("group:") ? names : [tool];
    const wildcard = new RegExp(`^${pattern.replace(/[^\w:*]/g, "\\$&").replace(/\*+/g, ".*")}$`);
    return candidates.some((candidate) => wildcard.test(candidate));
  });
}

/** The rules for a session, in the order in which they apply. */
export function policyOf(
  settings: Settings,
  session: Session,
  { bound, model = modelsOf(settings, session)[0] }: { bound: boolean; model?: string },
): Policy {
  const agent = agentOf(settings, session.agentId);
  const { providerId } = splitModelName(model ?? "");
  const global = settings.config.tools;
  const own = `agents.list.${agent.id}.tools`;
  const { guildId, parentId, channelId } = session.origin;
  const channel = `channels.discord.guilds.${guildId}.channels.${parentId ?? channelId}.tools`;
  const sandboxed = isSandboxed(settings, session);
  const isChild = session.depth > 0;
  const rules: [string, ToolRule | undefined | false][] = [
    ["tools", global],
    [`tools.byProvider.${providerId}`, global.byProvider?.[providerId]],
    [own, agent.tools],
    [`${own}.byProvider.${providerId}`, agent.tools?.byProvider?.[providerId]],
    [channel, channelConfigAt(settings.config, session.origin)?.tools],
    ["tools.sandbox.tools", sandboxed && global.sandbox?.tools],
    [`${own}.sandbox.tools`, sandboxed && agent.tools?.sandbox?.tools],
    ["tools.subagents.tools", isChild && global.subagents?.tools],
    [`${own}.subagents.tools`, isChild && agent.tools?.subagents?.tools],
  ];
  return {
    profile: agent.tools?.profile ?? global.profile,
    profileKey: agent.tools?.profile ? own : "tools",
    alsoAllow: [...(global.alsoAllow ?? []), ...(agent.tools?.alsoAllow ?? []), ...(bound ? ["message"] : [])],
    steps: rules.flatMap(([key, rule]) => (rule ? [{ key, allow: rule.allow, deny: rule.deny }] : [])),
    depth: session.depth,
    maxSpawnDepth: agent.subagents.maxSpawnDepth,
  };
}
