import { quote } from "../src/base/text.ts";
import { isSandboxed, permissionModeOf } from "../src/config/session-settings.ts";
import { defineAction } from "../src/discord/interactions/command.ts";
import { sessionHere } from "../src/sessions/reach.ts";
import { MCP_GROUP } from "../src/tools/mcp-traits.ts";
import { policyOf, removalOf } from "../src/tools/policy.ts";
import { describeMcpServers } from "./mcp-tools.ts";
import { skillLines } from "./skill-lines.ts";
import { titleOf } from "./wording.ts";

export const tools = defineAction({
  name: "tools",
  description: "Show this session's tools, and why any is missing",
  isReadOnly: true,
  async run(context) {
    const { settings, bindings, sessions } = context.bot;
    const session = await sessions.inEffect(await sessionHere(context));
    if (session.acp) {
      const permissionMode = permissionModeOf(settings, isSandboxed(settings, session));
      return `${titleOf(session)} is a coding agent with tools of its own. \`acp.permissionMode\` is \`${permissionMode}\`.`;
    }
    const policy = policyOf(settings, session, { bound: bindings.of(session.key) !== undefined });
    const own = (await context.bot.tools.list()).filter(({ group }) => group !== MCP_GROUP);
    const verdicts = own.map((tool) => ({
      tool: tool.name,
      removedBy: removalOf(tool, policy),
    }));
    const namesUnder = (rule: string | undefined): string =>
      verdicts.flatMap(({ tool, removedBy }) => (removedBy === rule ? `\`${tool}\`` : [])).join(", ");
    const rules = new Set(verdicts.flatMap(({ removedBy }) => removedBy ?? []));
    return [
      `${titleOf(session)} has: ${namesUnder(undefined) || "no tools"}`,
      ...[...rules].map((rule) => `- Removed by ${quote(rule)}: ${namesUnder(rule)}`),
      ...(await describeMcpServers(context.bot, session, policy)),
      ...(await skillLines(context.bot, session)),
    ].join("\n");
  },
});
