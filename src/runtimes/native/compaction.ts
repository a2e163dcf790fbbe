import { head } from "../../base/text.ts";
import type { Entry } from "../../domain/entry.ts";
import { historyOf, isModelEntry, linesOf } from "../../domain/history.ts";
import type { Turn } from "../runtime.ts";
import type { InstructionFile } from "./instructions.ts";
import { ModelError } from "./model-error.ts";
import { IMAGE_CHARS, imagesOf, resultsOverBudget } from "./projection.ts";
import { CHARS_PER_TOKEN, capCeiling, cutResult } from "./result-cap.ts";

const RESULT_CHARS_IN_SUMMARY = 2000;
const SMALLEST_HISTORY = 2000;
/** Below this, halving the summary or the latest message frees nothing and loses the point. */
const SMALLEST_PART = 500;
const INSTRUCTION =
  "Summarise the conversation below for the agent who will continue it. Keep goals, decisions, file names, open questions and what is left to do. Be brief.";

export interface Compactor {
  turn: Turn;
  cap: number;
  window: number;
  /** One plain request to the model. */
  ask(prompt: string): Promise<string>;
  /** The start of AGENTS.md or CLAUDE.md. */
  rules(): Promise<InstructionFile | undefined>;
}

/**
 * Makes room after the provider said that the context overflowed: first by a total budget for tool results, then by
 * a summary. Either way at most half of the history is kept, as no estimate of ours can say how much would fit.
 * Returns whether it summarised.
 */
export async function makeRoom(compactor: Compactor): Promise<boolean> {
  const { turn, window } = compactor;
  const { transcript } = turn;
  const target = sum(sizesOf(compactor)) / 2;
  await transcript.append({ kind: "tool-results-capped" });
  const [summarySize = 0, ...sizes] = sizesOf(compactor);
  if (summarySize + sum(sizes) <= target) return false;

  // The summary and the entries that stay share the target.
  const entries = transcript.from(transcript.length - sizes.length);
  let keep = entries.length;
  for (let index = entries.length - 1, kept = 0; index >= 0; index--) {
    kept += sizes[index] ?? 0;
    if (kept > target / 2) break;
    if (entries[index]?.kind === "prompt" || entries[index]?.kind === "assistant") keep = index;
  }
  const keepFrom = transcript.length - entries.length + keep;
  const room = Math.floor(target - sum(sizes.slice(keep)));
  const request = entries.slice(keep).some(({ kind }) => kind === "prompt") ? undefined : transcript.last("prompt");
  const requestChars = Math.max(Math.floor(room / 2), SMALLEST_PART);
  const requestText = cutResult(request?.messages.map(({ text }) => text).join("\n\n") ?? "", requestChars);
  const digestChars = Math.max(Math.min(room - requestText.length, capCeiling(window)), SMALLEST_PART);
  await cutAt(compactor, keepFrom, { readChars: target, digestChars, requestText });
  return true;
}

/**
 * Summarises earlier turns while they still fit the window, and leaves this turn whole. Of a context of `usedTokens`,
 * about a quarter of `limit` stays, so that the next compaction is far off. Returns whether there was anything to do.
 */
export async function compactEarly(compactor: Compactor, usedTokens: number, limit: number): Promise<boolean> {
  const { transcript, begunAt } = compactor.turn;
  const [, ...sizes] = sizesOf(compactor);
  const start = transcript.length - sizes.length;
  const entries = transcript.from(start);
  let left = (sum(sizes) * limit) / usedTokens / 4;
  let keepFrom = begunAt;
  for (let index = entries.length - 1; index >= 0; index--) {
    left -= sizes[index] ?? 0;
    if (left < 0) break;
    if (entries[index]?.kind === "prompt") keepFrom = Math.min(keepFrom, start + index);
  }
  if (keepFrom <= start) return false;
  const digestChars = capCeiling(compactor.window);
  await cutAt(compactor, keepFrom, { readChars: Number.POSITIVE_INFINITY, digestChars });
  return true;
}

interface SummaryPlan {
  /** How much of the history the model is given to summarise. */
  readChars: number;
  digestChars: number;
  /** The latest message, where the cut takes it. */
  requestText?: string;
}

/** Puts a summary in the place of the entries before `keepFrom`. */
async function cutAt(compactor: Compactor, keepFrom: number, plan: SummaryPlan): Promise<void> {
  const { turn } = compactor;
  const { transcript } = turn;
  const start = transcript.last("cut")?.keepFrom ?? 0;
  const older = transcript.from(start).slice(0, keepFrom - start);
  const digest = head(await summarise(compactor, older, plan.readChars), plan.digestChars);
  const rules = await compactor.rules();
  const summary = [
    `[Summary of the conversation so far]\n${digest}`,
    rules?.text && `[From ${rules.name}]\n${rules.text}`,
    plan.requestText && `[The latest message]\n${plan.requestText}`,
  ];
  await transcript.append({ kind: "cut", keepFrom, summary: summary.filter(Boolean).join("\n\n") });
  const firstEntry = Math.min(keepFrom, turn.begunAt);
  await turn.update(() => ({ firstEntry, context: undefined }));
  transcript.forgetBefore(firstEntry);
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** In characters: the summary's, then that of each entry since the last cut. */
function sizesOf({ turn: { transcript }, cap }: Compactor): number[] {
  const { summary = "", entries } = historyOf(transcript);
  const dropped = resultsOverBudget(entries, cap);
  const sizeOf = (entry: Entry): number => {
    if (!isModelEntry(entry) || dropped.has(entry)) return 0;
    if (entry.kind === "tool-result") return Math.min(entry.text.length, cap) + imagesOf(entry).length * IMAGE_CHARS;
    if (entry.kind === "assistant") return JSON.stringify(entry.parts).length;
    return entry.kind === "prompt"
      ? sum(entry.messages.map(({ text, images }) => text.length + images.length * IMAGE_CHARS))
      : 0;
  };
  return [summary.length, ...transcript.from(transcript.last("cut")?.keepFrom ?? 0).map(sizeOf)];
}

async function summarise({ turn, window, ask }: Compactor, older: Entry[], readChars: number): Promise<string> {
  const lines = linesOf(older.filter(isModelEntry)).map(
    ({ role, text }) => `${role}: ${role === "tool" ? cutResult(text, RESULT_CHARS_IN_SUMMARY) : text}`,
  );
  const history = [turn.transcript.last("cut")?.summary, ...lines].filter(Boolean).join("\n\n");
  for (let chars = Math.min(readChars, history.length, (window * CHARS_PER_TOKEN) / 2); ; chars /= 2) {
    try {
      return await ask(`${INSTRUCTION}\n\n${cutResult(history, Math.floor(Math.max(chars, SMALLEST_HISTORY)))}`);
    } catch (error) {
      if (!(error instanceof ModelError && error.kind === "overflow") || chars <= SMALLEST_HISTORY) throw error;
    }
  }
}
