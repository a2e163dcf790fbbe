import { type CutEntry, callsOf, type Entry, textOf } from "./entry.ts";
import { wordFor } from "./run.ts";

export type ModelEntry = Extract<
  Entry,
  { kind: "prompt" | "assistant" | "tool-result" | "tool-results-capped" | "no-images" }
>;

/** The part of a transcript that a model's prompt is made from. */
export interface History {
  summary?: string;
  entries: ModelEntry[];
}

export function isModelEntry(entry: Entry): entry is ModelEntry {
  return ["prompt", "assistant", "tool-result", "tool-results-capped", "no-images"].includes(entry.kind);
}

export const isReset = (entry: Entry): boolean => entry.kind === "cut" && !entry.summary && entry.repeats === undefined;

interface Entries {
  last(kind: "cut"): CutEntry | undefined;
  from(index: number): Entry[];
}

export function historyOf(transcript: Entries): History {
  const cut = transcript.last("cut");
  return { summary: cut?.summary, entries: transcript.from(cut?.keepFrom ?? 0).filter(isModelEntry) };
}

export interface Line {
  role: "user" | "assistant" | "tool" | "note";
  text: string;
  /** For people only. */
  details?: string;
}

/** A transcript as lines to read. Thoughts and bookkeeping are left out. */
export function linesOf(entries: Entry[]): Line[] {
  let repeatsLeft = 0;
  const firstTold = entries.filter((entry) => {
    if (entry.kind !== "cut") return repeatsLeft-- <= 0;
    repeatsLeft = entry.repeats ?? 0;
    return true;
  });
  return firstTold.flatMap(linesOfEntry).filter(({ text }) => text.trim());
}

function linesOfEntry(entry: Entry): Line[] {
  switch (entry.kind) {
    case "prompt":
      return entry.messages.map(({ text }) => ({ role: "user", text }));
    case "assistant":
      return [
        { role: "assistant", text: textOf(entry) },
        ...callsOf(entry).map(({ name, input }): Line => ({ role: "tool", text: `${name} ${JSON.stringify(input)}` })),
      ];
    case "tool-result":
      return [
        {
          role: "tool",
          text: `${entry.name} ${entry.failed ? "failed" : "gave"}: ${entry.text}`,
          details: entry.details,
        },
      ];
    case "late-text":
      return [{ role: "assistant", text: entry.text }];
    case "activity":
      return [{ role: "tool", text: `${entry.title}${entry.failed ? " (failed)" : ""}`, details: entry.details }];
    case "cut":
      if (entry.handover) return [{ role: "note", text: `The task went to ${entry.handover.to}.` }];
      if (entry.repeats !== undefined) return [{ role: "note", text: "A turn was undone or redone." }];
      return [{ role: "note", text: entry.summary ? "Older turns were summarised." : "The session was reset." }];
    case "parked":
      return [{ role: "note", text: "A usage limit was reached." }];
    case "end":
      return entry.status === "success" ? [] : [{ role: "note", text: `${wordFor(entry)}: ${entry.reason}` }];
    default:
      return [];
  }
}
