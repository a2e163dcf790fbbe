import type { Session } from "../../domain/session.ts";
import type { Priority } from "../processes/priority.ts";
import type { Family, Identity } from "../processes/process-family.ts";
import type { Breach } from "./breach.ts";

/** Whose limits a child counts against. */
export interface LimitScope {
  session: Session;
  /** Where it works. */
  workspace: string;
  /** Whose HOME and `/tmp` it has, if not the session's. */
  machineKey?: string;
  /** A foreground command's agent reads why it ended in its result. The others' must be told. */
  kind: "foreground" | "background" | "agent";
}

/** A running child, as the watch knows it. */
export interface Watched extends LimitScope {
  family: Family;
  priority: Priority;
  /** The processes that a coding agent had at its first prompt. Any other is a command. */
  agentProcesses?: Identity[];
  /** Another session had a process in its workspace while it ran. */
  hadNeighbour?: boolean;
  /** Ends it with all its descendants. */
  end(breach: Breach): void;
}

export interface Ended {
  watched: Watched;
  breach: Breach;
  /** The coding agent itself, and not one of its commands. */
  isAgent: boolean;
  /** The command was over before it could be ended. `again`: the session has been told so before, and went on. */
  late?: "first" | "again";
}
