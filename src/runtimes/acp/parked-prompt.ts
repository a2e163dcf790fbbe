import type { Entry, PromptMessage } from "../../domain/entry.ts";
import type { Turn } from "../runtime.ts";

const GO_ON = "[A usage limit interrupted this work. Go on from where it stopped, and repeat nothing that is done]";
const STOPPED = "[You were given this earlier, and it was stopped before you began]";

export const hasWorked = (entries: Entry[]): boolean =>
  entries.some(({ kind }) => kind === "assistant" || kind === "activity");

/**
 * What a turn that was parked sends in place of its request. An agent that had begun has the request in its
 * conversation, and would do it all again if it got it twice. One that was refused at once may not have kept it.
 */
export function messagesAfterParking({ entries, messages, session }: Turn): PromptMessage[] | undefined {
  if (!entries.some(({ kind }) => kind === "parked") || !hasWorked(entries)) return undefined;
  const goOn: PromptMessage = { mailId: "", kind: "message", text: GO_ON, images: [] };
  return session.acp?.hasHistory ? [goOn] : [...messages, goOn];
}

/** An agent that was refused at once has no conversation. After a stop, a later "go on" must mean something. */
export function messagesStoppedWhileParked({ transcript, entries, session }: Turn): PromptMessage[] {
  if (session.acp?.hasHistory) return [];
  const earlier = transcript.from(transcript.last("cut")?.keepFrom ?? 0).slice(0, -entries.length);
  return earlier
    .slice(0, earlier.findLastIndex(({ kind }) => kind === "parked") + 1)
    .flatMap((entry) => (entry.kind === "prompt" ? entry.messages : []))
    .map((message) => ({ ...message, text: `${STOPPED}\n${message.text}` }));
}
