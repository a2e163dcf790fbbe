import type { ToolTraits } from "../../domain/tool-traits.ts";
import { defineContract } from "../../transport/contracts/contract.ts";

export interface ServerStatus {
  name: string;
  tools: ToolTraits[];
  /** What is or was wrong, each as the cause and the fix. */
  problems: string[];
}

/** What the front asks of a worker about its MCP servers. */
export interface McpApi {
  /** Starts those that do not run. */
  status(input: object): Promise<ServerStatus[]>;
}

export const MCP = defineContract<McpApi>("mcp");
