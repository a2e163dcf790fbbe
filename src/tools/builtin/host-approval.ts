import { quote } from "../../base/text.ts";
import { expandRegistries } from "../../config/sandbox.ts";
import type { ToolApproval, ToolContext } from "../tool.ts";

/** What a confined session must be allowed before it requests `url`. A host that its commands may reach needs nothing. */
export async function hostApproval(url: URL, context: ToolContext): Promise<ToolApproval | undefined> {
  const { sandboxed, agent, turn, processes } = context;
  if (!sandboxed) return undefined;
  const listed = [
    ...expandRegistries([...agent.sandbox.network, ...(turn.session.confinement?.network ?? [])]),
    ...(await processes.sandbox.hostsAllowedFor(turn.session)),
  ];
  const { matchesDomainPatternWithPort } = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js");
  const name = url.hostname.replace(/^\[|\]$|\.$/g, "");
  const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
  if (listed.some((pattern) => matchesDomainPatternWithPort(name, port, pattern))) return undefined;
  // The whole address is shown, since that is where data would leave.
  return {
    kind: "approval",
    title: `Fetch from ${quote(url.host)}, which the sandbox does not list`,
    detail: url.href,
    language: "",
    offersSession: true,
    covers: url.host,
  };
}
