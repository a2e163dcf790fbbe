import { count, quote } from "../base/text.ts";
import { type Change, checkOf } from "../domain/change.ts";
import type { Mail } from "../domain/mail.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { projectOf } from "./project.ts";
import { saveChange, withChange, worktreeOf } from "./records.ts";

export const FIX_MAIL = "failed-check/";

/** Gives the agent a problem to solve in a turn of its own. It gets each `id` once. */
export async function handToAgent(
  { delivery, records, clock }: HostContext,
  { key }: Session,
  problem: Pick<Mail, "id" | "text" | "payer" | "runId" | "place">,
): Promise<void> {
  const place = problem.place ?? (await records.threadOf(key));
  await delivery.send({ ...problem, place, sessionKey: key, kind: "message", at: clock.now() });
}

export const isFixTurn = ({ mails }: Turn): boolean => mails.some(({ id }) => id.startsWith(FIX_MAIL));

/** Not one that only talked, after a check whose failure has been dealt with. */
function answersForFiles(turn: Turn, { steps, applied }: Change): boolean {
  const hasReport = turn.mails.some(({ kind }) => kind === "announce");
  return steps[applied - 1]?.turn?.id === turn.id || isFixTurn(turn) || hasReport;
}

/** Sends a failed check back to the agent, or to the person once the agent has had its attempts. */
export async function passOnFailure(host: HostContext, turn: Turn): Promise<void> {
  const { session, payer, runId, place } = turn;
  const project = await projectOf(host, session);
  if (!project?.check) return;
  const { check: line, fixAttempts } = project;
  await withChange(host, worktreeOf(session), async (change) => {
    const check = change && checkOf(change);
    if (!change || check?.state !== "failed" || !answersForFiles(turn, change)) return;
    const isNewRequest = turn.mails.some(({ author, kind }) => author || kind === "task");
    const { attempts = 0, turnId } = change.fixes ?? {};
    const attempt = turnId === turn.id ? attempts : (isNewRequest ? 0 : attempts) + 1;
    await saveChange(host, { ...change, fixes: { attempts: attempt, turnId: turn.id } });

    const id = FIX_MAIL + turn.id;
    if (attempt <= fixAttempts) {
      const text = [
        `Fix the failed check (attempt ${attempt} of ${fixAttempts})`,
        `[Bobbin ran ${quote(line)} on your changes: ${check.summary}]`,
        check.output,
      ].join("\n");
      await handToAgent(host, session, { id, text, payer, runId, place });
      if (place)
        await host.poster.post(id, place, {
          kind: "notice",
          text: `🔁 The check failed, so it goes back to the agent (${attempt} of ${fixAttempts}).`,
        });
    } else if (place) {
      // A run's announce is about to ping them.
      const ping = runId === undefined ? payer : undefined;
      const failure = fixAttempts > 0 ? `still fails after ${count(fixAttempts, "attempt")} to fix it` : "failed";
      const text = `✋ The check ${failure}. Tell the agent what to try, or undo.${ping ? ` <@${ping}>` : ""}`;
      await host.poster.post(id, place, { kind: "notice", text, ping });
    }
  });
}
