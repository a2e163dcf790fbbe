import type { Person, Place } from "./place.ts";

export const MOST_CHOICES = 25;

export interface Field {
  id: string;
  label: string;
  description?: string;
  required: boolean;
  /** At most 25. With none, the answer is free text. */
  choices?: { value: string; label: string; description?: string }[];
  multiple?: boolean;
  /** It asks nothing itself, and takes an answer in the person's own words. */
  isOwnWords?: boolean;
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
  /** The earlier pages and their answers, which a late answer brings along. */
  answeredBefore?: string;
}

/** It is approved with `once`, and a `reply` asks for changes. */
export interface Plan {
  kind: "plan";
  /** Markdown, which the thread has been shown. */
  text: string;
  /** Who is pinged. */
  owner: string;
}

export type Question = Approval | Form | Plan;

export type Answer =
  | { decision: "once" | "session" | "always" | "deny"; by: Person }
  | { decision: "submit"; by: Person; values: Record<string, string[]> }
  /** A message in the thread, which the agent gets as mail. */
  | { decision: "reply"; by: Person }
  /** Nobody answered in time, or the question no longer stands. `hasMoved` is for the place that it has left. */
  | { decision: "timeout" | "lapsed"; hasMoved?: true };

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
  /** How often it has followed its session into a private place. */
  moves?: number;
  /** The turn that asked, where the question can outlive it. `place` is where that spoke. */
  turn?: { id: string; runId?: string; place?: Place };
}

/** Any question but an approval. It stays open until it is answered, or its work is stopped. */
export type StandingQuestion = AskedQuestion & Required<Pick<AskedQuestion, "turn">>;

export const isStanding = (asked: AskedQuestion): asked is StandingQuestion => asked.turn !== undefined;
