import type { AgentSession, AgentState, Choice, Diagnosis, TerminalCommand } from "../../domain/coding-agent.ts";
import type { Session } from "../../domain/session.ts";
import type { Runtime } from "../runtime.ts";

/** What the `/acp` commands need beyond turns. Each refuses with the cause and the fix. */
export interface AcpRuntime extends Runtime {
  /** With `start`, brings the process back if it has ended. */
  inspect(session: Session, start: boolean): Promise<AgentState>;
  /**
   * Sets the agent's mode or model to the choice that `typed` names, and gives that choice; the caller stores it.
   * A mode that asks less than the current one needs `mayLoosen`.
   */
  choose(session: Session, setting: "mode" | "model", typed: string, mayLoosen: boolean): Promise<Choice>;
  /** Stops what the agents of the sessions that fit do between turns. Gives the keys of those that were at it. */
  stopLateWork(fits: (session: Session) => boolean): string[];
  /** Ends the process that has this conversation of an agent's loaded. */
  unload(agentSessionId: string): Promise<void>;
  /** Ends its process, and gives the command that takes over. The caller stores `leftForTerminal`. */
  leaveForTerminal(session: Session): Promise<TerminalCommand>;
  /** The operator's own sessions with the agent, newest first. The agent is confined as `like` is. */
  listSessions(harness: string, cwd: string, like: Session): Promise<AgentSession[]>;
  /** Starts the agent, opens a session and ends it again. */
  diagnose(harness: string, cwd: string, like?: Session): Promise<Diagnosis>;
}
