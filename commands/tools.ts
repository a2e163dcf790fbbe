import { quote } from "../src/base/text.ts";
import { permissionModeOf, worksUnasked } from "../src/config/session-settings.ts";
import { defineAction } from "../src/discord/interactions/command.ts";
import { sessionHere } from "../src/sessions/reach.ts";
import { isForCodingAgents, MCP_GROUP } from "../src/tools/mcp-traits.ts";
import { policyOf, removalOf } from "../src/tools/policy.ts";
import { describeMcpServers } from "./mcp-tools.ts";
import { skillLines } from "./skill-lines.ts";
import { titleOf } from "./wording.ts";

export const tools = defineAction({
  name: "tools",
  description: "Show this session's tools, and why any is missing",
  does: "session.view",
  isReadOnly: true,
  async run(context) {
    const { settings, bindings, sessions } = context.bot;
    const session = await sessions.inEffect(await sessionHere(context));
    const policy = policyOf(settings, session, { bound: bindings.of(session.key) !== undefined });
    const own = (await context.bot.tools.list()).filter(
      (tool) => tool.group !== MCP_GROUP && (!session.acp || isForCodingAgents(tool)),
    );
    const verdicts = own.map((tool) => ({
      tool: tool.name,
      removedBy: removalOf(tool, policy),
    }));
    const namesUnder = (rule: string | undefined): string =>
      verdicts.flatMap(({ tool, removedBy }) => (removedBy === rule ? `\`${tool}\`` : [])).join(", ");
    const rules = new Set(verdicts.flatMap(({ removedBy }) => removedBy ?? []));
    const permissionMode = permissionModeOf(settings, worksUnasked(settings, session));
    const heading = session.acp
      ? `is a coding agent with tools of its own. \`acp.permissionMode\` is \`${permissionMode}\`.\nFrom Bobbin it has`
      : "has";
    return [
      `${titleOf(session)} ${heading}: ${namesUnder(undefined) || "no tools"}`,
      ...[...rules].map((rule) => `- Removed by ${quote(rule)}: ${namesUnder(rule)}`),
      ...(await describeMcpServers(context.bot, session, policy)),
      ...(session.acp ? [] : await skillLines(context.bot, session)),
    ].join("\n");
  },
});
