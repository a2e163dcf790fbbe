import { idFrom } from "../../base/ids.ts";
import type { LoadedImage } from "../../base/images.ts";
import { shorten } from "../../base/text.ts";
import { callsOf, type Entry, type Json, type PromptImage, type ToolCallPart } from "../../domain/entry.ts";
import { historyOf } from "../../domain/history.ts";
import type { Store } from "../../store/store.ts";
import { type CallOptions, callTool } from "../../tools/call.ts";
import type { SessionToolContext, ToolOutput } from "../../tools/tool.ts";
import type { Turn } from "../runtime.ts";
import { newFolderRules } from "./folder-rules.ts";
import { fitToCap } from "./result-cap.ts";

const DETAILS_CHARS = 8000;
const UNKNOWN_OUTCOME =
  "Bobbin restarted while this call was running, so its outcome is unknown. It was not run again. Check before you repeat it.";

const INPUT_LOST = "Bobbin restarted before this call ran, and attachments are never stored. Call it again.";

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

export interface AnswerOptions extends Pick<CallOptions, "tools" | "policy" | "log"> {
  context: Omit<SessionToolContext, "callId"> & { turn: Turn };
  /** The most characters of a result that the model gets. */
  cap: number;
  blobs: Store["blobs"];
}

/** Runs a call, never twice, and stores its result. `liveInput` is the input of a call that is stored redacted. */
export async function answerCall(
  { call, id, hadStarted }: PendingCall,
  liveInput: Json | undefined,
  options: AnswerOptions,
): Promise<void> {
  const { turn } = options.context;
  const input = liveInput ?? call.input;
  const defect = call.defect ?? (call.redacted && liveInput === undefined ? INPUT_LOST : undefined);
  let title = call.name;
  const output: ToolOutput = hadStarted
    ? { text: UNKNOWN_OUTCOME, failed: true }
    : await callTool(
        { name: call.name, input, defect },
        {
          ...options,
          context: { ...options.context, callId: id },
          onAccepted(accepted) {
            title = accepted;
            turn.emit({ type: "tool", id, title, status: "running" });
          },
          beforeRun: () => turn.transcript.append({ kind: "tool-start" }),
        },
      );

  const { failed = false, endsTurn, details, images = [] } = output;
  const rules = await newFolderRules(options.context, call, historyOf(turn.transcript), options.cap);
  await turn.transcript.append({
    kind: "tool-result",
    callId: call.id,
    name: call.name,
    text:
      (await fitToCap(output.text, id, { ...options, cap: Math.max(0, options.cap - rules.text.length) })) + rules.text,
    rulesOf: rules.folders.length > 0 ? rules.folders : undefined,
    images: images.length > 0 ? await storeImages(images, call.name, options) : undefined,
    failed,
    endsTurn,
    details: details && shorten(details, DETAILS_CHARS),
  });
  turn.emit({ type: "tool", id, title, status: failed ? "failed" : "done" });
}

async function storeImages(
  images: LoadedImage[],
  name: string,
  { blobs, context }: AnswerOptions,
): Promise<PromptImage[]> {
  const stored: PromptImage[] = [];
  for (const { mediaType, base64 } of images) {
    // Each session has its own, which goes when it is deleted.
    const blobId = idFrom("image", context.turn.session.key, base64);
    await blobs.save(blobId, base64);
    stored.push({ blobId, name, mediaType });
  }
  return stored;
}
