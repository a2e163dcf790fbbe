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

/** Stands for the name of a session that was deleted. */
export const DELETED_SESSION = "a deleted session";
const DELETED_TEXT = "(deleted)";
/** The options in which people write to an agent. Their words belong in the transcript, and go with it. */
const WORDED_OPTIONS = ["task", "message", "input", "focus", "label", "file", "after"];
/** Somebody allowed these very commands, or all of that session's. */
const APPROVALS: Allowance["kind"][] = ["answer", "standing-rule", "config-rule", "session-grant"];

/** A reply may repeat such words, so it goes too. Returns the same object if there are none. */
export function withoutTypedWords<Event extends AuditEvent>(event: Event): Event {
  if (event.action !== "command") return event;
  const all = Object.entries(event.options ?? {});
  const kept = all.filter(([name]) => !WORDED_OPTIONS.includes(name));
  if (kept.length === all.length) return event;
  return { ...event, options: Object.fromEntries(kept), reply: event.outcome === "refused" ? event.reply : undefined };
}

/** What stays of a deleted session's entry: who did what and when, and what was approved. */
export function withoutSession<Entry extends AuditEvent & Pick<AuditEntry, "session">>(entry: Entry): Entry {
  const unnamed = { ...entry, session: entry.session && { ...entry.session, name: DELETED_SESSION } };
  const event: AuditEvent = entry;
  if (event.action === "command" || event.action === "button") return { ...unnamed, reply: undefined };
  if (event.action === "denied") return { ...unnamed, title: DELETED_TEXT, detail: DELETED_TEXT };
  const isUnasked = event.action === "ran" && !APPROVALS.includes(event.allowedBy.kind);
  return isUnasked ? { ...unnamed, detail: DELETED_TEXT } : unnamed;
}
