import { count, quote } from "../src/base/text.ts";
import type { Bot } from "../src/discord/bot.ts";
import { workerAddress } from "../src/domain/addresses.ts";
import type { Session } from "../src/domain/session.ts";
import type { ToolTraits } from "../src/domain/tool-traits.ts";
import { MCP, type ServerStatus } from "../src/features/mcp/contract.ts";
import { type Policy, removalOf } from "../src/tools/policy.ts";
import { unlessUnreachable } from "../src/transport/workers.ts";

const MOST_NAMED = 20;

/** The lines of `/tools` on the MCP servers, which run on the session's machine. */
export async function describeMcpServers(bot: Bot, { worker }: Session, policy: Policy): Promise<string[]> {
  if (Object.keys(bot.settings.config.mcp.servers).length === 0) return [];
  const servers = await unlessUnreachable(MCP.at(bot.bus, workerAddress(worker)).status({}));
  return servers?.flatMap((server) => describeServer(server, policy)) ?? ["MCP: the session's worker does not answer."];
}

function describeServer({ name, tools, problems }: ServerStatus, policy: Policy): string[] {
  const under = (rule: string | undefined): string => namesOf(tools.filter((tool) => removalOf(tool, policy) === rule));
  const rules = new Set(tools.flatMap((tool) => removalOf(tool, policy) ?? []));
  return [
    `MCP ${quote(name)}: ${under(undefined) || "no tools"}`,
    ...[...rules].map((rule) => `- Removed by ${quote(rule)}: ${under(rule)}`),
    ...(problems.length > 0 ? [`- ${problems.join(" ")}`] : []),
  ];
}

function namesOf(tools: ToolTraits[]): string {
  const named = tools.slice(0, MOST_NAMED).map(({ name }) => quote(name.replace(/^mcp__.+?__/, "")));
  const rest = tools.length - named.length;
  return named.join(", ") + (rest > 0 ? ` and ${count(rest, "other")}` : "");
}
