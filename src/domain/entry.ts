import { withoutCommitBlock } from "./commit-block.ts";
import type { Mail } from "./mail.ts";
import type { Ending } from "./run.ts";

export type Json = null | string | number | boolean | readonly Json[] | { readonly [key: string]: Json | undefined };
/** What a provider needs back with a part, such as the signature of a thought. */
export type ProviderData = Record<string, { [key: string]: Json | undefined }>;

export interface PromptImage {
  blobId: string;
  name: string;
  mediaType: string;
}

export interface PromptMessage {
  mailId: string;
  kind: Mail["kind"];
  /** As the agent reads it: under its author's name, with its files. */
  text: string;
  images: PromptImage[];
  /** Of all its files, so that they go when the session is deleted. Format 1 lacks it. */
  blobIds?: string[];
}

export interface ToolCallPart {
  type: "tool-call";
  id: string;
  name: string;
  input: Json;
  /** Why it cannot run: its arguments were no JSON. */
  defect?: string;
  /** `input` is not what the model wrote, so it must never run from here. */
  redacted?: boolean;
  provider?: ProviderData;
}

export type AssistantPart = { type: "text" | "reasoning"; text: string; provider?: ProviderData } | ToolCallPart;

/** Opens the turn `turnId`, or is steered into it. */
export interface PromptEntry {
  kind: "prompt";
  turnId: string;
  at: number;
  messages: PromptMessage[];
}

export interface AssistantEntry {
  kind: "assistant";
  parts: AssistantPart[];
  model?: string;
  /** What ended it before it was whole. */
  cutBy?: "length" | "content-filter";
}

/** Answers the first call of the last assistant entry that has no result yet. */
export interface ToolResultEntry {
  kind: "tool-result";
  callId: string;
  name: string;
  text: string;
  failed: boolean;
  images?: PromptImage[];
  /** The folders whose AGENTS.md is at the end of `text`. */
  rulesOf?: string[];
  /** For display only. */
  details?: string;
  /** The turn ends once the other calls of its step have results. */
  endsTurn?: boolean;
}

/** The prompt is made of the entries from `keepFrom` on, after `summary`. A reset has no summary. */
export interface CutEntry {
  kind: "cut";
  keepFrom: number;
  summary?: string;
  /** After an undo or a redo: this many of the next entries repeat an earlier history. */
  repeats?: number;
  /** Another agent takes over here, and `summary` is all that it knows of what came before. */
  handover?: { id: string; to: string };
}

export interface EndEntry extends Ending {
  kind: "end";
  at: number;
}

/** A transcript is a list of these, appended, and rewritten only to erase what a fork inherited. */
export type Entry =
  | PromptEntry
  | AssistantEntry
  | ToolResultEntry
  | CutEntry
  | EndEntry
  /** The next call is about to take effect. With no result after it, its outcome is unknown. */
  | { kind: "tool-start" }
  /** The prompt is about to go to an ACP agent. Before this, a restart can still send it. */
  | { kind: "hand-over" }
  /** A tool that an ACP agent ran on its own. For the log only. */
  | { kind: "activity"; title: string; failed: boolean; details?: string }
  /** What an ACP agent wrote after its turn. For the log only. */
  | { kind: "late-text"; text: string }
  /** A task's briefing and the workspace files of the system prompt, frozen until the next cut. */
  | { kind: "briefing"; text: string }
  /** The tool results before this entry share a total budget. */
  | { kind: "tool-results-capped" }
  /** The model refused the images before this entry. */
  | { kind: "no-images" }
  /** Stands where a fork had an entry of a session that was deleted. */
  | { kind: "erased" }
  /** The turn met a usage limit, and has not ended. */
  | { kind: "parked"; at: number }
  /** The turn was taken up again after Bobbin stopped, or after it was parked. */
  | { kind: "resumed"; at?: number };

/** How long a turn with these entries waited for usage limits before it went on or ended. */
export function parkedMsOf(entries: Entry[]): number {
  const timed = entries.flatMap((entry) => ("at" in entry && entry.at ? { kind: entry.kind, at: entry.at } : []));
  return timed.reduce(
    (sum, { kind, at }, index) => (kind === "parked" ? sum + (timed[index + 1]?.at ?? at) - at : sum),
    0,
  );
}

/** As people read it. */
export const textOf = (entry: AssistantEntry): string => withoutCommitBlock(rawTextOf(entry));

export function rawTextOf({ parts }: AssistantEntry): string {
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

export function callsOf({ parts }: AssistantEntry): ToolCallPart[] {
  return parts.filter((part) => part.type === "tool-call");
}
