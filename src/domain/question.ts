import type { Person, Place } from "./place.ts";

export interface Field {
  id: string;
  label: string;
  description?: string;
  required: boolean;
  /** At most 25. With none, the answer is free text. */
  choices?: { value: string; label: string; description?: string }[];
  multiple?: boolean;
}

/** What an Always allow button, or a refused host's Allow, would allow. */
export interface RuleOffer {
  /** Follows from the folder, the exact command and `privateTo`. */
  id: string;
  /** `host`: `command` is a host that the sandbox passes. */
  kind?: "host";
  /** The workspace. For a worktree, its repository. */
  folder: string;
  /** For display, with secrets hidden. */
  command: string;
  /** The id of the private thread or DM that it was offered in. It then holds only there. */
  privateTo?: string;
  /** Those of the session that asked. */
  audiences: string[];
}

export interface Approval {
  kind: "approval";
  /** What the agent wants to do, such as "Run a command". */
  title: string;
  /** The whole command or diff. */
  detail: string;
  language: "sh" | "diff" | "";
  /** Whether "allow for this session" is on offer. */
  offersSession: boolean;
  /** Present where "Always allow" is. */
  offersRule?: RuleOffer;
}

export interface Form {
  kind: "form";
  message: string;
  /** At most five, which is what a modal holds. */
  fields: Field[];
}

export type Question = Approval | Form;

export type Answer =
  | { decision: "once" | "session" | "always" | "deny"; by: Person }
  | { decision: "submit"; by: Person; values: Record<string, string[]> }
  /** Nobody answered in time, or the question no longer stands. */
  | { decision: "timeout" | "lapsed" };

export interface AskedQuestion {
  id: string;
  sessionKey: string;
  worker: string;
  /** The asking session's name, where it asks in an ancestor's thread. */
  asker?: string;
  /** The person whose message or task led to it. */
  promptedBy: string;
  place: Place;
  question: Question;
  askedAt: number;
}
