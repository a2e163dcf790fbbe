import type { Allowance } from "./command-approval.ts";
import type { Place } from "./place.ts";

/** `unfinished` is stored before the act, and stays if Bobbin stops during it. */
export type ActOutcome = "unfinished" | "done" | "refused" | "failed";

export type AuditEvent =
  /** A slash command such as `/stop`, or a button by its label. */
  | {
      action: "command" | "button";
      name: string;
      options?: Record<string, string>;
      outcome: ActOutcome;
      /** The first line of the reply. */
      reply?: string;
      /** Only the person saw the reply. */
      isPrivate: boolean;
    }
  | { action: "spawned"; through?: "agent" | "schedule" }
  | { action: "approved" | "denied"; title: string; detail: string; scope?: "once" | "session" | "always" }
  | { action: "ran"; tool: string; detail: string; allowedBy: Allowance };

export type AuditEntry = AuditEvent & {
  /** Follows from its cause, so a step that a restart repeats leaves one entry. */
  id: string;
  at: number;
  /** Orders the entries of one millisecond. */
  order: number;
  /** The Discord id of whoever did it. For an agent's act, of whoever set the agent to work. */
  userId: string;
  place: Place;
  session?: { key: string; name: string };
  /** Who can reach it. */
  audiences: string[];
};

export const oldestFirst = (a: AuditEntry, b: AuditEntry): number => a.at - b.at || a.order - b.order;
