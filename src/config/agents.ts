import { join } from "node:path";
import type { Place } from "../domain/place.ts";
import { modelChain, offeredModels } from "./providers.ts";
import type { ChannelConfig, Config } from "./schema.ts";
import { resolveFolder, type Settings } from "./settings.ts";

type Defaults = Config["agents"]["defaults"];

/** An entry of `agents.list` with the defaults filled in. */
export interface Agent {
  id: string;
  /** The primary model, then its fallbacks. Empty when none is set up. */
  models: string[];
  workspace: string;
  sandbox: Defaults["sandbox"];
  contextLimits: Defaults["contextLimits"];
  subagents: Defaults["subagents"];
  tools: Config["agents"]["list"][number]["tools"];
}

export function hasAgent({ config }: Settings, id: string): boolean {
  return config.agents.list.some((agent) => agent.id === id);
}

/** Sessions outlive their agent's entry. They then take no turn, but are still shown, announced and archived. */
export function agentOf(settings: Settings, id: string): Agent {
  const { defaults, list } = settings.config.agents;
  const own = list.find((agent) => agent.id === id) ?? { id };
  const workspace = own.workspace ?? defaults.workspace;
  return {
    id,
    models: modelChain(own.model ?? defaults.model ?? offeredModels(settings)[0]),
    workspace: workspace ? resolveFolder(settings, workspace) : join(settings.dataDir, "workspaces", id),
    sandbox: { ...defaults.sandbox, ...own.sandbox, limits: { ...defaults.sandbox.limits, ...own.sandbox?.limits } },
    contextLimits: { ...defaults.contextLimits, ...own.contextLimits },
    subagents: { ...defaults.subagents, ...own.subagents },
    tools: own.tools,
  };
}

export function allAgents(settings: Settings): Agent[] {
  return settings.config.agents.list.map(({ id }) => agentOf(settings, id));
}

/** A thread counts as its parent channel. */
export function channelConfigAt(config: Config, place: Place): ChannelConfig | undefined {
  return config.channels.discord.guilds?.[place.guildId ?? ""]?.channels[place.parentId ?? place.channelId];
}

export function agentIdAt(config: Config, place: Place): string {
  return channelConfigAt(config, place)?.agentId ?? config.agents.list[0]?.id ?? "main";
}

export function workspaceAt(settings: Settings, agentId: string, place: Place): string {
  const workspace = channelConfigAt(settings.config, place)?.workspace;
  return workspace ? resolveFolder(settings, workspace) : agentOf(settings, agentId).workspace;
}

export function allWorkspaces(settings: Settings): string[] {
  const ofChannels = Object.values(settings.config.channels.discord.guilds ?? {})
    .flatMap((guild) => Object.values(guild.channels))
    .flatMap(({ workspace }) => (workspace ? [resolveFolder(settings, workspace)] : []));
  return [...new Set([...allAgents(settings).map((agent) => agent.workspace), ...ofChannels])];
}
