import { count, quote } from "../src/base/text.ts";
import { permissionModeOf, runsWithoutApproval } from "../src/config/session-settings.ts";
import type { Bot } from "../src/discord/bot.ts";
import { defineAction } from "../src/discord/interactions/command.ts";
import type { Session } from "../src/domain/session.ts";
import { hasOwnWayFor } from "../src/runtimes/acp/built-in.ts";
import { sessionHere } from "../src/sessions/reach.ts";
import { isForCodingAgents, MCP_GROUP } from "../src/tools/mcp-traits.ts";
import { policyOf, removalOf } from "../src/tools/policy.ts";
import { SKILLS } from "../src/transport/contracts/skills.ts";
import { unlessUnreachable } from "../src/transport/workers.ts";
import { describeMcpServers } from "./mcp-tools.ts";
import { titleOf } from "./wording.ts";

const MOST_NAMES = 20;
const MOST_SKIPPED = 3;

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
      (tool) =>
        tool.group !== MCP_GROUP &&
        (!session.acp || (isForCodingAgents(tool) && !hasOwnWayFor(session.acp.harness, tool.name))),
    );
    const verdicts = own.map((tool) => ({
      tool: tool.name,
      removedBy: removalOf(tool, policy),
    }));
    const namesUnder = (rule: string | undefined): string =>
      verdicts.flatMap(({ tool, removedBy }) => (removedBy === rule ? `\`${tool}\`` : [])).join(", ");
    const rules = new Set(verdicts.flatMap(({ removedBy }) => removedBy ?? []));
    const permissionMode = permissionModeOf(settings, runsWithoutApproval(settings, session));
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

/** For `/tools`: the session's skills, and why any was skipped. */
async function skillLines(bot: Bot, session: Session): Promise<string[]> {
  const [worker = ""] = session.worker ? [session.worker] : await bot.liveWorkers();
  const found = await unlessUnreachable(bot.sessions.workerOf({ worker }, SKILLS).list({ session }));
  if (!found) return [];
  const names = found.names.map((name) => quote(`/${name}`));
  const shown =
    names.length > MOST_NAMES ? [...names.slice(0, MOST_NAMES), `${names.length - MOST_NAMES} more`] : names;
  const unnamed = found.skipped.length - MOST_SKIPPED;
  return [
    ...(names.length > 0 ? [`Skills: ${shown.join(", ")}`] : []),
    ...found.skipped.slice(0, MOST_SKIPPED).map(({ path, reason }) => `- Skipped ${quote(path, 100)}: ${reason}`),
    ...(unnamed > 0 ? [`- Skipped ${count(unnamed, "more skill")}.`] : []),
  ];
}
