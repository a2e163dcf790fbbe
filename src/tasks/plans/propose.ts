import { ownerOf } from "../../domain/rights.ts";
import { isSilent } from "../../domain/silence.ts";
import { resultsOf } from "../../host/turn/results.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { handToAgent } from "../agent-mail.ts";
import type { TaskHost } from "../context.ts";

const STATE_PLAN = "[Nobody has seen your plan, since it stayed in a file. Answer with the whole of it now]";

/** Asks for the approval of a planning turn's answer, or of what a coding agent sent from its own plan mode. */
export async function proposePlan(host: TaskHost, turn: Turn): Promise<void> {
  const { session, mails, payer, runId, place } = turn;
  const { planning } = session;
  if (!planning || planning.isInherited) return;
  // Nobody could answer its last question. A plan would lapse as well, and that would start another turn.
  if (mails.every(({ answers, author }) => answers && !author)) return;
  const offered = planning.offered?.turnId === turn.id ? planning.offered.text : undefined;
  if (!(await isLastWord(host, turn, offered !== undefined))) return;

  if (offered === "" && !mails.some(({ purpose }) => purpose === "state-plan")) {
    const id = `state-plan/${turn.id}`;
    return handToAgent(host, session, { id, text: STATE_PLAN, payer, runId, place, purpose: "state-plan" });
  }
  const text = offered || resultsOf(turn.entries).text;
  if (!text || isSilent(text)) return;
  // A session with no thread speaks nowhere.
  if (!place) await turn.share(text, []);
  const owner = ownerOf(session) ?? payer;
  await turn.askWithoutWaiting("plan", { kind: "plan", text: host.settings.secrets.hide(text), owner });
}

/** A plan is not finished while a message, a sub-agent's report or an answer is still to come. */
async function isLastWord({ inbox, runs, store }: TaskHost, turn: Turn, isOffered: boolean): Promise<boolean> {
  const { session, mails } = turn;
  const open = (await store.questions.listOpen()).filter(({ sessionKey }) => sessionKey === session.key);
  if (inbox.of(session.key).some(({ id }) => !mails.some((mail) => mail.id === id))) return false;
  if (runs.requestedBy(session.key).length > 0) return false;
  if (!isOffered && mails.every(({ verbatim }) => verbatim)) return false;
  const isRevision = isOffered || mails.some(({ author }) => author);
  return open.every(({ question }) => question.kind === "plan" && isRevision);
}
