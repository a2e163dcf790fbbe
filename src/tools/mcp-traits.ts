import { idFrom } from "../base/ids.ts";
import { toolPrefixOf } from "../config/mcp.ts";
import type { ToolTraits } from "../domain/tool-traits.ts";

export const MCP_GROUP = "mcp";

/** What policy knows of a server's tools before it has started. The name is how all of theirs begin. */
export function mcpTraits(serverName: string): ToolTraits {
  const name = toolPrefixOf(serverName);
  return { name, aliases: [name.slice(0, -2).toLowerCase()], group: MCP_GROUP, profiles: ["coding"] };
}

/** A coding agent has tools of its own for files, commands and the web, and gets the rest from Bobbin. */
export function isForCodingAgents({ group }: ToolTraits): boolean {
  return ["messaging", "sessions", "ui", MCP_GROUP].includes(group);
}

/** A name that every provider takes. One that is too long, or that `isTaken`, ends in a digest of the whole. */
export function portableName(name: string, longest: number, isTaken = false): string {
  const clean = name.replace(/[^\w-]/g, "_");
  return clean.length <= longest && !isTaken ? clean : `${clean.slice(0, longest - 9)}_${idFrom(name).slice(0, 8)}`;
}
