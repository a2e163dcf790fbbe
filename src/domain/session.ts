import { oneLine } from "../base/text.ts";
import { isPrivatePlace, type Place } from "./place.ts";
import type { RunStatus } from "./run.ts";
import type { Thinking } from "./thinking.ts";
import type { Usage } from "./usage.ts";

export const QUEUE_MODES = ["collect", "followup", "steer"] as const;
export type QueueMode = (typeof QUEUE_MODES)[number];

export interface Worktree {
  path: string;
  /** The checkout that it was made from. */
  repository: string;
  branch: string;
  /** The commit that the branch started at. */
  base: string;
  /** The full name of the branch that it started from. */
  baseBranch?: string;
  /** Worktrees that share it are alternatives, such as a race's entrants: only one of them is meant to ship. */
  alternativeGroup?: string;
}

/** The short name of the branch that it started from, such as `main`. */
export const baseNameOf = ({ baseBranch = "" }: Worktree): string =>
  baseBranch.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");

/** Where a confined agent's conversation may be copied from. */
export interface ConversationSources {
  /** The sessions that have held it. */
  sessionKeys: string[];
  /** Whether the operator's own history is among them. */
  outside: boolean;
}

export interface AcpState {
  harness: string;
  /** Whether its conversation is in the sandbox. It is decided as that begins, and a change of default leaves it. */
  isConfined?: boolean;
  /** Its thread has been told that it is not. */
  toldUnconfined?: boolean;
  resumedFrom?: ConversationSources;
  /** The agent's own id for the conversation, once it has one. */
  sessionId?: string;
  /** Whether the agent has a conversation under that id, which a restart must not lose silently. */
  hasHistory?: boolean;
  /** The id of the conversation that has its task's briefing. */
  briefedIn?: string;
  /** It may have gone on in the agent's own CLI, which no process that has it loaded would know. */
  leftForTerminal?: boolean;
  /** Its plan was approved since its last prompt. Its conversation may still come back in a plan mode. */
  hasPlanned?: boolean;
  /** What was chosen for it. Agents forget these, so they are set again at every start. */
  mode?: string;
  model?: string;
  title?: string;
  /** The agent's running total when it last reported one. */
  reportedUsd?: number;
  /** Where that total stood when its last process began. An agent that was killed falls back to it. */
  baselineUsd?: number;
}

export interface Planning {
  /** It works for a session that plans, and has no plan of its own. */
  isInherited?: boolean;
  /** What a coding agent sent from its own plan mode, and in which turn. Some send no text. */
  offered?: { turnId: string; text: string };
}

/** One agent's conversation. Once it exists, only the worker that runs it writes this record. */
export interface Session {
  key: string;
  worker: string;
  /** The entry of `agents.list` whose settings apply. For an ACP session, the caller's. */
  agentId: string;
  depth: number;
  /** The channel's or DM's session at the top of its tree. */
  spawnedUnder?: string;
  /** The sessions that asked for it, nearest first. Empty where a person did. */
  lineage: string[];
  /** Where its tree was started. That channel's rules follow it. */
  origin: Place;
  /** The private thread that it was moved to, or that an agent spawned it in, where its tree was started elsewhere. */
  privateTo?: Place;
  /** Who took it to `privateTo`, with which session: itself or an ancestor. Those above that one no longer reach it. */
  moved?: { by: string; with: string };
  startedBy: string;
  createdAt: number;

  /** The opening of its first task. */
  task?: string;
  taskName?: string;
  label?: string;
  /** The primary model, then its fallbacks. Unset: the agent's. */
  models?: string[];
  thinking?: Thinking;
  /** Unset: the channel's or the agent's workspace. */
  cwd?: string;
  worktree?: Worktree;
  /** The project that its worktree belongs to. */
  project?: string;
  /** The failing commit of the project's base that it was spawned to fix. */
  fixesBase?: string;
  /** The id of the merge that it was spawned to revert. */
  reverts?: string;
  /** The open issues that its asker named, which its task may close. */
  issues?: number[];
  /** The review that it was spawned for. */
  reviewId?: string;
  /** Present when an external coding agent runs it. */
  acp?: AcpState;
  /**
   * Present when it is confined whatever the config says. `network` adds to `sandbox.network`, and with `asks` its
   * commands need approval all the same. Children inherit it.
   */
  confinement?: { network?: string[]; asks?: boolean };
  /** Present while it may change no file: until a person approves its plan, or a relative's. */
  planning?: Planning;
  mode?: "run" | "session";
  cleanup?: "keep" | "delete";
  /** The folder of the files that `sessions_spawn` gave it, relative to `cwd`. */
  attachmentsDir?: string;
  streamToParent?: boolean;
  queueMode?: QueueMode;
  /** The tools for which somebody chose "Allow for this session". */
  grantedTools?: string[];
  /** A turn ran out of steps, and no person has written since. */
  atStepLimit?: boolean;
  /** What the agent reads with its next message, such as that a turn was undone. */
  notes?: string[];

  /** The first transcript entry that a turn still needs. */
  firstEntry: number;
  usage: Usage;
  /** The part of `usage` that belongs to its latest turn. */
  turnUsage?: { turnId: string; usage: Usage };
  /** What it and its descendants have cost. */
  treeUsd: number;
  /** In tokens. `input` is `used` without the last reply, much of which may be thoughts that are not sent again. */
  context?: { used: number; window: number; input?: number };
  lastRunId?: string;
  lastStatus?: RunStatus;
  /** That status is the `error` of a stop. */
  lastStopped?: boolean;
  lastTurnAt?: number;
  archivedAt?: number;
}

export function nameOf(session: Session): string {
  const name = session.label ?? session.taskName ?? session.task ?? session.acp?.title ?? session.acp?.harness;
  return oneLine(name ?? session.agentId, 60);
}

/** All that people may call it, in lower case. */
export function namesOf(session: Session): string[] {
  return [...new Set([session.taskName, session.label, nameOf(session)].flatMap((name) => name?.toLowerCase() ?? []))];
}

/** The id of the private thread or DM that all of it stays in, if it has one. */
export function privatePlaceOf(session: Session): string | undefined {
  const home = homeOf(session);
  return isPrivatePlace(home) ? home.channelId : undefined;
}

/** The ancestors that still reach it, nearest first. */
export function ancestorsInReach({ lineage, moved }: Session): string[] {
  return moved ? lineage.slice(0, lineage.indexOf(moved.with) + 1) : lineage;
}

/** Where it speaks when asked at `place`. After a move, mail and buttons may still name a public one. */
export function placeToSpeak(session: Session, place: Place): Place {
  return session.moved && !isPrivatePlace(place) ? homeOf(session) : place;
}

/** Where people can reach it. */
export function homeOf({ privateTo, origin }: Session): Place {
  return privateTo ?? origin;
}
