import type { Entry, PromptMessage } from "../../domain/entry.ts";
import type { Turn } from "../runtime.ts";

const GO_ON = "[A usage limit interrupted this work. Go on from where it stopped, and repeat nothing that is done]";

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
