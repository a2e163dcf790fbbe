import { dirname } from "node:path";
import { Refusal } from "../../../base/errors.ts";
import { workspaceOf } from "../../../config/session-settings.ts";
import type { TerminalCommand } from "../../../domain/coding-agent.ts";
import type { Session } from "../../../domain/session.ts";
import { sessionConfinement } from "../confinement/agent-confinement.ts";
import type { AcpDeps } from "../deps.ts";
import { ownCliOf } from "./own-cli.ts";
import { writeTicket } from "./ticket.ts";

/** The command that continues a session at a terminal. A confined one goes through `bobbin terminal`. */
export async function prepareTerminal({ settings, processes }: AcpDeps, session: Session): Promise<TerminalCommand> {
  const { key, agentId, acp } = session;
  if (!acp?.sessionId || !acp.hasHistory) throw new Refusal("There is no conversation yet. Write to the agent first.");
  if (session.planning) throw new Refusal("No file may change until its plan is approved. Approve that first.");
  const { harness, sessionId: conversationId } = acp;
  const { command, args, env } = ownCliOf(settings, harness, conversationId);
  const cwd = workspaceOf(settings, session);
  const confinement = sessionConfinement(settings, session);
  if (!confinement) return { folder: cwd, words: [command, ...args], variables: Object.keys(env), isConfined: false };

  const { hosts = [], worktree } = confinement;
  await writeTicket(settings, key, {
    agentId,
    harness,
    conversationId,
    cwd,
    hosts: [...hosts, ...(await processes.sandbox.hostsAllowedFor(session))],
    worktree: worktree && { ...worktree },
  });
  // A service may have got these from its own environment, which a terminal lacks.
  const config = settings.env.BOBBIN_CONFIG ? [`BOBBIN_CONFIG=${settings.configFile}`] : [];
  const bobbin = ["env", `BOBBIN_DATA_DIR=${settings.dataDir}`, ...config, ...process.argv.slice(0, 2)];
  return { folder: dirname(settings.envFile), words: [...bobbin, "terminal", key], variables: [], isConfined: true };
}
