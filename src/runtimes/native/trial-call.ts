import type { Clock } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { type AssistantEntry, callsOf, textOf } from "../../domain/entry.ts";
import type { ModelEntry } from "../../domain/history.ts";
import { readTool } from "../../tools/builtin/read.ts";
import { definitionOf } from "../../tools/definition.ts";
import type { Model } from "./model.ts";
import { callModel } from "./model-call.ts";
import { project } from "./projection.ts";
import { parseCall } from "./redaction.ts";
import { checkReply } from "./reply.ts";
import { resultCap } from "./result-cap.ts";

/** Room for a model that thinks first. */
const REPLY_TOKENS = 4096;
const SYSTEM = "You are being tested for tool use. Be brief.";
const TASK = "Call the read tool on word.txt, then reply with the word in that file.";
const WORD = "marigold";

/** Two requests, as in a turn: the model calls a tool, then answers from its result. The tool itself never runs. */
export async function tryToolCall(model: Model, clock: Clock, signal: AbortSignal): Promise<void> {
  const name = quote(model.name);
  const brief = { ...model, maxTokens: Math.min(model.maxTokens ?? REPLY_TOKENS, REPLY_TOKENS) };
  const entries: ModelEntry[] = [
    {
      kind: "prompt",
      turnId: "",
      at: clock.now(),
      messages: [{ mailId: "", kind: "message", text: TASK, images: [] }],
    },
  ];

  async function ask(): Promise<AssistantEntry> {
    const projection = { model: model.name, cap: resultCap(model.window, undefined), images: new Map() };
    const prompt = [{ role: "system" as const, content: SYSTEM }, ...project({ entries }, projection)];
    const reply = await callModel(brief, { prompt, tools: [definitionOf(readTool)] }, { clock, signal });
    checkReply(reply, model);
    const parts = reply.parts.map((part) => (part.type === "raw-call" ? parseCall(part).stored : part));
    return { kind: "assistant", parts, model: model.name };
  }

  const fix = "Choose a model that supports tools, and turn tool calling on if the server is your own.";
  const first = await ask();
  const calls = callsOf(first);
  if (calls.length === 0) throw new Refusal(`${name} answers, but did not call the tool that it was asked to. ${fix}`);
  if (calls.some(({ defect }) => defect)) throw new Refusal(`${name} called a tool with unreadable arguments. ${fix}`);
  entries.push(first);
  for (const call of calls)
    entries.push({ kind: "tool-result", callId: call.id, name: call.name, text: WORD, failed: false });
  const answer = textOf(await ask());
  if (!answer.toLowerCase().includes(WORD))
    throw new Refusal(`${name} called a tool, but did not use its result. ${fix}`);
}
