import type { PermissionOption, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { z } from "zod";

/** ACP has no field for this, so each agent has its own. A title alone will not do, since a model can word one. */
const server = z.union([
  z
    .object({ _meta: z.object({ claudeCode: z.object({ mcpServer: z.object({ name: z.string() }) }) }) })
    .transform(({ _meta }) => _meta.claudeCode.mcpServer.name),
  z
    .object({ _meta: z.object({ "gemini-cli": z.object({ mcp: z.object({ server_name: z.string() }) }) }) })
    .transform(({ _meta }) => _meta["gemini-cli"].mcp.server_name),
  // codex
  z
    .object({ _meta: z.object({ is_mcp_tool_call: z.literal(true) }), rawInput: z.object({ server: z.string() }) })
    .transform(({ rawInput }) => rawInput.server),
]);

/** The MCP server that a call goes to, where the agent tells. */
export function mcpServerOf(call: ToolCallUpdate, options: PermissionOption[] = []): string | undefined {
  if (call._meta) return server.safeParse(call).data;
  // droid offers this for an MCP tool only, whose title is then `SERVER___TOOL`.
  return options.some(({ optionId }) => optionId === "proceed_always_server") ? call.title?.split("___")[0] : undefined;
}
