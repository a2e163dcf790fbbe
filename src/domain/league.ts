import type { Usage } from "./usage.ts";

/** For how long after its last turn a task counts. */
export const LEAGUE_DAYS = 90;

/** The result of one of a project's tasks. It outlives the task's worktree. */
export interface TaskResult {
  /** Its change's id. */
  id: string;
  project: string;
  /** The coding agent or the model that it was given to. */
  agent: string;
  /** Those that worked on it before it was handed to `agent`. Together they are one competitor. */
  earlierAgents?: string[];
  /** By the key of each session that has taken a turn in its worktree. */
  usage: Record<string, Usage>;
  /** It took a turn in a private thread or a DM, so only the bot's owners' league counts it. */
  isPrivate?: boolean;
  firstCheck?: "passed" | "failed";
  /** The race that it is an entrant of, and whether somebody kept it. */
  raceId?: string;
  isKept?: boolean;
}
