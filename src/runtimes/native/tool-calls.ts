import { z } from "zod";
import { messageOf, Refusal, ShuttingDown } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import type { Logger } from "../../base/log.ts";
import { quote, shorten } from "../../base/text.ts";
import { callsOf, type Entry, type Json, type ToolCallPart } from "../../domain/entry.ts";
import type { Answer } from "../../domain/question.ts";
import { ALL_TOOLS } from "../../tools/all.ts";
import type { Verdict } from "../../tools/policy.ts";
import type { SessionToolContext, Tool, ToolOutput } from "../../tools/tool.ts";
import { spillResult } from "../../workspace/files/scratch.ts";
import type { Turn } from "../runtime.ts";
import { cutResult } from "./result-cap.ts";

const DETAILS_CHARS = 8000;
const UNKNOWN_OUTCOME =
  "Bobbin restarted while this call was running, so its outcome is unknown. It was not run again. Check before you repeat it.";

export interface PendingCall {
  call: ToolCallPart;
  /** The same after a restart. */
  id: string;
  hadStarted: boolean;
}

/** The first call of a turn's last reply that has no result. */
export function nextCallIn(turnId: string, entries: Entry[]): PendingCall | undefined {
  const index = entries.findLastIndex(({ kind }) => kind === "assistant");
  const reply = entries[index];
  if (reply?.kind !== "assistant") return undefined;
  const steps = entries.slice(index + 1).filter(({ kind }) => kind === "tool-start" || kind === "tool-result");
  const answered = steps.filter(({ kind }) => kind === "tool-result").length;
  const call = callsOf(reply)[answered];
  return call && { call, id: idFrom(turnId, index, answered), hadStarted: steps.at(-1)?.kind === "tool-start" };
}

export interface CallSetting {
  context: Omit<SessionToolContext, "callId"> & { turn: Turn };
  verdicts: Verdict[];
  cap: number;
  log: Logger;
}

/** Runs a call and stores its result. Whatever is wrong with the call becomes a result that the model can act on. */
export async function answerCall(
  pending: PendingCall,
  liveInput: Json | undefined,
  setting: CallSetting,
): Promise<void> {
  const { turn, settings } = setting.context;
  const { call, id } = pending;
  let title = call.name;
  let output: ToolOutput;
  try {
    if (pending.hadStarted) throw new Refusal(UNKNOWN_OUTCOME);
    const tool = findTool(call, setting.verdicts);
    if (call.redacted && liveInput === undefined) {
      throw new Refusal("Bobbin restarted before this call ran, and attachments are never stored. Call it again.");
    }
    const input = parseInput(tool, liveInput ?? call.input);
    title = `${tool.name} ${tool.subject?.(input) ?? ""}`.trim();
    turn.emit({ type: "tool", id, title, status: "running" });
    output = await runTool(tool, input, { ...setting.context, callId: id });
  } catch (error) {
    if (error instanceof ShuttingDown) throw error;
    if (!(error instanceof Refusal) && !turn.signal.aborted) setting.log.error({ err: error }, `${call.name} failed.`);
    output = { text: messageOf(error), failed: true };
  }
  // A command that the shutdown cut short has no result: the next start says that its outcome is unknown.
  if (turn.signal.reason instanceof ShuttingDown) throw turn.signal.reason;

  const { failed = false, endsTurn, details } = output;
  await turn.transcript.append({
    kind: "tool-result",
    callId: call.id,
    name: call.name,
    text: await fitToCap(settings.secrets.hide(output.text), id, setting),
    failed,
    endsTurn,
    details: details && shorten(settings.secrets.hide(details), DETAILS_CHARS),
  });
  turn.emit({ type: "tool", id, title, status: failed ? "failed" : "done" });
}

function findTool({ name, defect }: ToolCallPart, verdicts: Verdict[]): Tool<unknown, SessionToolContext> {
  const tool = ALL_TOOLS.find((candidate) => candidate.name === name.toLowerCase());
  if (!tool) {
    const allowed = verdicts.filter(({ removedBy }) => !removedBy).map((verdict) => verdict.tool);
    throw new Refusal(`There is no tool ${quote(name)}. Yours: ${allowed.join(", ") || "none"}.`);
  }
  const { removedBy } = verdicts.find((verdict) => verdict.tool === tool.name) ?? {};
  if (removedBy) throw new Refusal(`${tool.name} is not allowed in this session: ${removedBy} removes it.`);
  if (defect) throw new Refusal(defect);
  return tool;
}

function parseInput(tool: Tool<unknown, SessionToolContext>, input: Json): unknown {
  // Some models write null for a parameter that they mean to leave out.
  const given = Object.entries(input ?? {}).filter(([, value]) => value !== null);
  const parsed = tool.input.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  throw new Refusal(`Bad arguments for ${tool.name}:\n${shorten(z.prettifyError(parsed.error), 1000)}`);
}

async function runTool(
  tool: Tool<unknown, SessionToolContext>,
  input: unknown,
  context: SessionToolContext & { turn: Turn },
): Promise<ToolOutput> {
  const { turn, callId } = context;
  const approval = tool.approval?.(input, context);
  if (approval) {
    const answer = await turn.ask(callId, approval);
    if (answer.decision === "session") await turn.update(() => ({ execAllowed: true }));
    else if (answer.decision !== "once") throw new Refusal(denialOf(answer));
  }
  turn.signal.throwIfAborted();
  await turn.transcript.append({ kind: "tool-start" });
  return tool.run(input, context);
}

function denialOf(answer: Answer): string {
  if ("by" in answer) return `${answer.by.name} denied this, so it did not run. Do not try to get around that.`;
  return `${answer.decision === "timeout" ? "Nobody answered in 30 minutes" : "The approval lapsed"}, so it was denied and did not run.`;
}

async function fitToCap(text: string, id: string, { context, cap, log }: CallSetting): Promise<string> {
  if (text.length <= cap) return text;
  try {
    return cutResult(text, cap, await spillResult(context.workspace, id, text));
  } catch (error) {
    log.warn({ err: error }, "A long tool result could not be saved in the workspace, so only its ends are kept.");
    return cutResult(text, cap);
  }
}
