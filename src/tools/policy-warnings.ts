import { quote } from "../base/text.ts";
import type { Config, ToolRule } from "../config/schema.ts";
import { TOOL_GROUPS, TOOL_NAMES } from "./names.ts";
import { covers } from "./policy.ts";

type Rule = [key: string, rule: (ToolRule & { alsoAllow?: string[] }) | undefined];
type ToolsSection = Config["agents"]["list"][number]["tools"];

/** A line for each list that names something which is no tool: a misspelt `deny` would protect nothing. */
export function policyWarnings(config: Config): string[] {
  const known = [...TOOL_NAMES, ...Object.keys(TOOL_GROUPS)].join(", ");
  const warnings = rulesOf(config).flatMap(([key, rule]) =>
    (["allow", "alsoAllow", "deny"] as const).flatMap((list) => {
      const unmatched = rule?.[list]?.filter((name) => !TOOL_NAMES.some((tool) => covers([name], tool))) ?? [];
      const names = unmatched.map((name) => quote(name)).join(", ");
      return names ? [`${key}.${list}: no tool matches ${names}.`] : [];
    }),
  );
  return warnings.map((warning, index) => (index === 0 ? `${warning} Remove it, or use one of: ${known}.` : warning));
}

function rulesOf({ tools, agents, channels }: Config): Rule[] {
  const ofChannels = Object.entries(channels.discord.guilds ?? {}).flatMap(([guildId, guild]) =>
    Object.entries(guild.channels).map(
      ([id, channel]): Rule => [`channels.discord.guilds.${guildId}.channels.${id}.tools`, channel.tools],
    ),
  );
  const ofAgents = agents.list.flatMap((agent) => rulesOfSection(`agents.list.${agent.id}.tools`, agent.tools));
  return [...rulesOfSection("tools", tools), ...ofAgents, ...ofChannels];
}

function rulesOfSection(key: string, section: ToolsSection): Rule[] {
  return [
    [key, section],
    ...Object.entries(section?.byProvider ?? {}).map(([id, rule]): Rule => [`${key}.byProvider.${id}`, rule]),
    [`${key}.sandbox.tools`, section?.sandbox?.tools],
    [`${key}.subagents.tools`, section?.subagents?.tools],
  ];
}
