import type { CutEntry, Entry } from "../../domain/entry.ts";
import { historyOf, isReset } from "../../domain/history.ts";
import type { Session } from "../../domain/session.ts";
import type { HostContext } from "../lifecycle/feature.ts";

const beginsAnew = (entry: Entry): boolean => isReset(entry) || (entry.kind === "cut" && entry.handover !== undefined);

/**
 * Makes a native session's conversation what it was when its transcript had `length` entries. A transcript is only
 * appended to, so that history is repeated after a cut. Returns false where a reset, a hand-over or damage stands
 * in the way. The caller holds the session's lock.
 */
export async function rewindConversation(
  { sessions, transcripts }: Pick<HostContext, "sessions" | "transcripts">,
  session: Session,
  length: number,
): Promise<boolean> {
  const whole = await sessions.transcriptOf(session, 0);
  if (whole.isDamagedFrom(0) || whole.from(length).some(beginsAnew)) return false;
  const past = whole.from(0).slice(0, length);
  const { summary, entries } = historyOf({
    last: () => past.findLast((entry): entry is CutEntry => entry.kind === "cut"),
    from: (index) => past.slice(index),
  });
  const transcript = await transcripts.of(session);
  const firstEntry = transcript.length;
  await transcript.appendAll([{ kind: "cut", keepFrom: firstEntry, summary, repeats: entries.length }, ...entries]);
  await sessions.update(session.key, () => ({ firstEntry, context: undefined, atStepLimit: undefined }));
  transcript.forgetBefore(firstEntry);
  return true;
}
