import type { ContentBlock } from "@agentclientprotocol/sdk";
import { invokedBy } from "../../domain/invocation.ts";
import { fileScopeOf } from "../../workspace/files/paths.ts";
import { readConventions } from "../native/instructions.ts";
import type { Turn } from "../runtime.ts";
import type { AcpConnection } from "./connection.ts";
import type { AcpDeps } from "./deps.ts";
import { updateAcp } from "./usage-meter.ts";

/** What a native agent reads as its summary. It opens each prompt after a hand-over, until a turn has gone well. */
export function gistBlocks({ transcript }: Turn): ContentBlock[] {
  const cut = transcript.last("cut");
  if (!cut?.handover || !cut.summary) return [];
  const isKnown = transcript.from(cut.keepFrom).some((entry) => entry.kind === "end" && entry.status === "success");
  return isKnown ? [] : [{ type: "text", text: cut.summary }];
}

/**
 * ACP has no system prompt, so a briefing follows the first message of a conversation. It comes again wherever the
 * agent may lack it: after a turn that did not end well, and after the agent has compacted its context.
 */
export async function briefingBlocks(
  { settings }: AcpDeps,
  { sessionId, process, state }: AcpConnection,
  turn: Turn,
): Promise<ContentBlock[]> {
  if (!turn.briefing) return [];
  const { session, mails } = turn;
  const name = mails[0] && invokedBy(mails[0]);
  // A command would take it for its arguments, and may itself clear the context.
  if (mails[0]?.verbatim || state.commands.some(({ value }) => value.toLowerCase() === name)) {
    await updateAcp(turn, { briefedIn: undefined });
    return [];
  }
  if (session.acp?.briefedIn === sessionId && session.lastStatus === "success") return [];
  const briefing = await turn.briefing();
  if (!briefing) return [];
  if (process.harness.readsAgentsFile) return [{ type: "text", text: briefing }];
  const { text, notice } = await readConventions(fileScopeOf(settings, session));
  if (notice && !session.acp?.hasHistory) await turn.notify(notice);
  return [{ type: "text", text: text ? `${briefing}\n\n${text}` : briefing }];
}
