import type { ActivityState } from "./activity.ts";
import type { Card } from "./card.ts";
import type { Place } from "./place.ts";
import type { Answer, AskedQuestion } from "./question.ts";
import type { Ending, Outcome, Run } from "./run.ts";
import type { Usage } from "./usage.ts";

export interface SharedFile {
  name: string;
  base64: string;
}

export interface TurnEnd {
  kind: "turn-end";
  turnId: string;
  sessionKey: string;
  guest?: string;
  /** The turn's last text, and the slot that it streamed in. */
  slot: string;
  text: string;
  ending: Ending;
  elapsedMs: number;
  /** The part of that which it waited for usage limits. */
  parkedMs?: number;
  usage: Usage;
  toolCount: number;
  /** How many of the runs that its session asked for here have yet to report. */
  waitingFor: number;
  /** How many messages it took in, a task included. */
  messageCount?: number;
  /** The person whose message started it. */
  startedBy?: string;
  /** Whether it ends with a closing line. A run's turn leaves that to the announce, and a silent one has none. */
  closes: boolean;
  inRun: boolean;
}

export interface Intro {
  kind: "intro";
  name: string;
  task?: string;
  /** Agent, model, folder and timers. */
  facts: Fact[];
  /** All that a project's task shows, as its card says the rest. */
  line?: string;
  /** What the agent was given to read, and what not. */
  notes?: string[];
}

/** What is to be said, with none of Discord's formatting or limits. */
export type PostBody =
  /** An agent's words and files. */
  | { kind: "text"; text: string; files?: SharedFile[] }
  /** Bobbin's own words, with any outside text in `quote`. */
  | {
      kind: "notice";
      text: string;
      offer?: { action: "resume"; sessionKey: string };
      /** The person whom it pings, if its text mentions them. */
      ping?: string;
      /** The ids of posts that a stop leaves out. The notice stands in for those that still wait, after their number. */
      folds?: string[];
    }
  | {
      kind: "question";
      asked: AskedQuestion;
      answer?: Answer;
      /** Its thread is deleted or locked. */
      stranded?: boolean;
    }
  | { kind: "announce"; run: Run; outcome: Outcome; withResult: boolean; ping?: string }
  /** Once the posts before it are out, the thread is unbound from this session, and told so. */
  | { kind: "unbind"; sessionKey: string }
  /** Brings the line that says how many sub-agents a session waits for up to date, if it is shown. */
  | { kind: "waiting"; sessionKey: string; waitingFor: number }
  | ({ kind: "card" } & Card)
  | TurnEnd
  | Intro;

/** The turn whose work a post is, by which a stop finds it. */
export interface Source {
  sessionKey: string;
  turnId: string;
}

/** Something that must appear in Discord. Posting the same id again changes nothing. */
export interface Post {
  id: string;
  place: Place;
  body: PostBody;
  from?: Source;
  at: number;
  order: number;
  /** It tells of a restore, so a repeated restore keeps it when it drops the unsent posts. */
  isRestoreNotice?: boolean;
}

export interface ToolView {
  id: string;
  title: string;
  status: "running" | "done" | "failed";
}

export interface PlanStep {
  text: string;
  status: "pending" | "in_progress" | "completed";
}

/** A running turn as it stands. Disposable: each one replaces the last. */
export interface TurnView {
  turnId: string;
  sessionKey: string;
  place: Place;
  /** The session's name, where the view is shown in its parent's thread. */
  guest?: string;
  state: ActivityState;
  elapsedMs: number;
  /** The text that is streaming, and the slot that its post will fill. */
  slot: string;
  text: string;
  showsProgress: boolean;
  tools: ToolView[];
  plan: PlanStep[];
}

export type Fact = [label: string, value: string];
