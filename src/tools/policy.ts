import { agentOf, channelConfigAt } from "../config/agents.ts";
import { splitModelName } from "../config/providers.ts";
import type { Config, ToolRule } from "../config/schema.ts";
import { isSandboxed, modelsOf } from "../config/session-settings.ts";
import type { Settings } from "../config/settings.ts";
import type { Session } from "../domain/session.ts";

import type { ToolTraits } from "../domain/tool-traits.ts";

/** A rule, and the config key that it stands at. */
export interface Step extends ToolRule {
  key: string;
}

export interface Policy {
  profile: Config["tools"]["profile"];
  /** The config key of the section that sets the profile. */
  profileKey: string;
  /** Added to the profile. */
  alsoAllow: string[];
  /** Each can only narrow. */
  steps: Step[];
  depth: number;
  maxSpawnDepth: number;
}

export function allowedTools<T extends ToolTraits>(tools: T[], policy: Policy): T[] {
  return tools.filter((tool) => !removalOf(tool, policy));
}

/** The rule that takes the tool away, if one does. */
export function removalOf(tool: ToolTraits, policy: Policy): string | undefined {
  const { profile, profileKey, alsoAllow, steps, depth, maxSpawnDepth } = policy;
  const isInProfile = profile === "full" || tool.profiles.includes(profile);
  if (!isInProfile && !covers(alsoAllow, tool)) return `${profileKey}.profile "${profile}"`;
  for (const { key, allow, deny } of steps) {
    if (deny && covers(deny, tool)) return `${key}.deny`;
    if (allow?.length && !covers(allow, tool)) return `${key}.allow`;
  }
  if (depth >= maxSpawnDepth && tool.group === "sessions") return `subagents.maxSpawnDepth (${maxSpawnDepth})`;
  if (depth > 0 && tool.topLevelOnly) return "depth (only a channel's or a DM's session has it)";
  return undefined;
}

/** The `deny` that covers a tool, whatever the profile and the `allow` lists say. */
export function denialOf(tool: ToolTraits, { steps }: Policy): string | undefined {
  const step = steps.find(({ deny }) => deny && covers(deny, tool));
  return step && `${step.key}.deny`;
}

export function covers(patterns: string[], tool: ToolTraits): boolean {
  return patterns.some((written) => {
    const pattern = written.trim().toLowerCase();
    if (tool.aliases?.includes(pattern)) return true;
    const wildcard = new RegExp(`^${pattern.replace(/[^\w:*]/g, "\\$&").replace(/\*+/g, ".*")}$`, "i");
    // Only such a pattern names a group. Otherwise `*s*` would take every tool of "group:fs".
    return wildcard.test(pattern.startsWith("group:") ? `group:${tool.group}` : tool.name);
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
  const profile = agent.tools?.profile ?? global.profile;
  const implied = [...(bound ? ["message"] : []), ...(session.project && profile === "coding" ? ["screenshot"] : [])];
  return {
    profile,
    profileKey: agent.tools?.profile ? own : "tools",
    alsoAllow: [...(global.alsoAllow ?? []), ...(agent.tools?.alsoAllow ?? []), ...implied],
    steps: rules.flatMap(([key, rule]) => (rule ? [{ key, allow: rule.allow, deny: rule.deny }] : [])),
    depth: session.depth,
    maxSpawnDepth: agent.subagents.maxSpawnDepth,
  };
}
