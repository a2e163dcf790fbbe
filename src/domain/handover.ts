import type { Session } from "./session.ts";

/** The part of a session that says who runs it, and how confined. */
export type SessionAgent = Pick<Session, "agentId" | "models" | "acp" | "confinement">;

/** A session's change of agent, with every choice made, so that a restart can finish it. */
export interface Handover {
  agent: SessionAgent;
  /** Both as people know them: a coding agent, or a provider/id. */
  from: string;
  to: string;
  /** How a commit's trailer names the outgoing agent. Unset where it never began, or took over and did nothing. */
  credit?: string;
  /** Whether the outgoing agent used a tool. */
  hasWorked: boolean;
  /** Whether mail waits, such as that of a parked turn. If none does, the new agent is told to go on. */
  hasMail: boolean;
  /** It follows the project's `fallback`, and no person chose it. */
  isFallback?: boolean;
}

/** What a task remembers of its hand-overs. */
export interface Handovers {
  /** A menu carries it, so that one which is used twice hands over once. */
  count: number;
  /** Who has the task now. */
  to: string;
  /** Those who worked on the present change before, as its trailer names them. */
  credits: string[];
}

export function withHandover(before: Handovers | undefined, { to, credit }: Handover): Handovers {
  const { count = 0, credits = [] } = before ?? {};
  return {
    count: count + 1,
    to,
    credits: [...new Set([...credits, ...(credit ? [credit] : [])])],
  };
}
