import type { AgentSession, AgentState, Choice, Diagnosis, TerminalCommand } from "../../domain/coding-agent.ts";
import type { Session } from "../../domain/session.ts";
import { defineContract } from "./contract.ts";

/** What the front asks of a worker about its coding agents. */
export interface CodingAgentsApi {
  /** Stops what its coding agent does between turns. Returns whether it was at that. */
  stopLateWork(input: { key: string }): Promise<boolean>;
  /** Ends the process that has this conversation of a coding agent's loaded. */
  unloadConversation(input: { agentSessionId: string }): Promise<void>;
  inspectAgent(input: { key: string; start: boolean }): Promise<AgentState>;
  chooseForAgent(input: { key: string; setting: "mode" | "model"; value: string; mayLoosen: boolean }): Promise<Choice>;
  leaveForTerminal(input: { key: string }): Promise<TerminalCommand>;
  listAgentSessions(input: { harness?: string; caller: Session }): Promise<AgentSession[]>;
  diagnoseAgents(input: { harness?: string; caller: Session }): Promise<Diagnosis[]>;
}

export const CODING_AGENTS = defineContract<CodingAgentsApi>("coding-agents");
