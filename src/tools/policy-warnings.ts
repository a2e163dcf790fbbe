import { quote } from "../base/text.ts";
import type { Config, ToolRule } from "../config/schema.ts";
import type { Services } from "../transport/services.ts";
import { mcpTraits } from "./mcp-traits.ts";
import { covers } from "./policy.ts";

type Rule = [key: string, rule: (ToolRule & { alsoAllow?: string[] }) | undefined];
type ToolsSection = Config["agents"]["list"][number]["tools"];

/** A line for each list that names something which is no tool: a misspelt `deny` would protect nothing. */
export async function policyWarnings(config: Config, registry: Services["tools"]): Promise<string[]> {
  const lists = rulesOf(config).flatMap(([key, rule]) =>
    (["allow", "alsoAllow", "deny"] as const).map((list) => ({ key: `${key}.${list}`, patterns: rule?.[list] ?? [] })),
  );
  // A config that names no tool need not load them.
  if (lists.every(({ patterns }) => patterns.length === 0)) return [];
  const tools = await registry.list();
  const known = [...tools.map(({ name }) => name), ...new Set(tools.map(({ group }) => `group:${group}`))].join(", ");
  // Until a server has listed its tools, any name under its own may be one.
  const servers = Object.keys(config.mcp.servers)
    .map(mcpTraits)
    .filter(({ name }) => !tools.some((tool) => tool.name.startsWith(name)));
  const matches = (pattern: string): boolean =>
    [...tools, ...servers].some((tool) => covers([pattern], tool)) ||
    servers.some(({ name }) => new RegExp(`^(${name}|(mcp__)?\\*)`, "i").test(pattern));
  const warnings = lists.flatMap(({ key, patterns }) => {
    const unmatched = patterns.filter((pattern) => !matches(pattern));
    return unmatched.length > 0 ? [`${key}: no tool matches ${unmatched.map((name) => quote(name)).join(", ")}.`] : [];
  });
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
