import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { quote } from "../../base/text.ts";
import { workerAddress } from "../../domain/addresses.ts";
import { PLAN_MODE } from "../../domain/coding-agent.ts";
import type { Entry } from "../../domain/entry.ts";
import type { Session } from "../../domain/session.ts";
import type { HandoverOperation, OperationRequest, Task } from "../../domain/task.ts";
import { SESSION_CONTROL } from "../../transport/contracts/session-control.ts";
import { handToAgent } from "../agent-mail.ts";
import { endCheck } from "../checks/check.ts";
import type { TaskHost } from "../context.ts";
import { competitorOf } from "../league/competitor.ts";
import { noteHandover } from "../league/results.ts";
import { observe } from "../observe.ts";
import { withPlanning } from "../plans/mode.ts";
import { idOfTaskIn } from "../records.ts";
import { agentNameOf } from "../shipping/commit-message.ts";
import { successorNamed } from "./agents.ts";
import { gistOf } from "./gist.ts";
import { whyNoHandover } from "./offer.ts";

const GO_ON = "Go on with the task that was handed over";

export interface HandoverRequest extends Omit<OperationRequest, "id"> {
  /** Named as a project's `agent` is. */
  agent: string;
  /** How many hand-overs the task had had when the agent was chosen. */
  count: number;
  isFallback?: boolean;
}

/** Makes every choice. What it returns gives the operation, or refuses, in the write that stores it. */
export async function planHandover(
  host: TaskHost,
  { agent: name, count, ...request }: HandoverRequest,
): Promise<(task: Task) => HandoverOperation> {
  const { settings } = host;
  const session = await host.sessions.get(request.sessionKey);
  const refuseIfLapsed = ({ handovers }: Task): void => {
    if (handovers && handovers.count !== count)
      throw new Refusal(`This task has gone to ${quote(handovers.to)} since. Look at its card.`);
  };
  refuseIfLapsed(await host.tasks.get(idOfTaskIn(session)));
  const agent = await successorNamed(host, session, name);
  const [from, to] = [competitorOf(settings, session), competitorOf(settings, { ...session, ...agent })];
  const entries = await entriesOf(host, session);
  const handedAt = entries.findLastIndex((entry) => entry.kind === "cut" && entry.handover);
  const hasWorked = entries.slice(handedAt + 1).some(({ kind }) => kind === "tool-result" || kind === "activity");
  const wasFirstAsked = handedAt < 0 && entries.length > 0;
  const credit = hasWorked || wasFirstAsked ? agentNameOf(settings, session) : undefined;
  return (task) => {
    refuseIfLapsed(task);
    const reason = whyNoHandover(host, task, session);
    if (reason) throw new Refusal(reason);
    const [id, hasMail] = [idFrom("handover", task.id, String(count)), host.inbox.of(session.key).length > 0];
    return { ...request, kind: "handover", id, agent, from, to, credit, hasWorked, hasMail };
  };
}

/**
 * The session stays and only its agent changes, so its thread, owner, privacy, budget and waiting mail need no move.
 * No turn starts before the last step, so each one is harmless when repeated.
 */
export async function handOver(host: TaskHost, session: Session, operation: HandoverOperation): Promise<void> {
  const { id, agent, to, by, place } = operation;
  const { key } = session;
  await endCheck(host, idOfTaskIn(session));
  const task = await host.tasks.get(idOfTaskIn(session));
  // A coding agent's own plan mode means nothing to another, so Bobbin's takes its place.
  if (session.planning || session.acp?.mode === PLAN_MODE)
    await host.sessions.update(key, (latest) => withPlanning(latest, latest.planning ?? {}));
  const gist = host.settings.secrets.hide(gistOf(await entriesOf(host, session), task));
  await SESSION_CONTROL.at(host.bus, workerAddress(host.worker)).changeAgent({
    key,
    agent,
    gist,
    handover: { id, to },
  });
  await noteHandover(host, task, operation);
  await host.poster.post(`handover/${id}`, place, { kind: "notice", text: noticeOf(operation) });
  if (!operation.hasMail)
    await handToAgent(host, session, { id: `handover/${id}`, text: GO_ON, payer: by.id, place, purpose: "take-over" });
  // Under the parked turn's id, the new agent's replies would take the place of those in the thread.
  await host.inbox.update(key, () => ({ handoverId: id }));
  // The limit was the outgoing agent's. Any other reason to wait is found again before the next turn.
  host.workload.forgetWaits(key);
  await host.tasks.decide(task.id, async (last) => [
    { type: "handed-over", handover: operation },
    await observe(host, { ...last, observed: { ...last.observed, waiting: undefined } }),
  ]);
}

function noticeOf({ from, to, by, isFallback }: HandoverOperation): string {
  return isFallback
    ? `🔀 ${quote(from)} is at its limit, so ${quote(to)} takes over, as the project's \`fallback\` says.`
    : `🔀 ${quote(by.name, 60)} handed this task from ${quote(from)} to ${quote(to)}.`;
}

/** Also those from before a summary or an earlier hand-over, so that no gist is made of a gist. */
async function entriesOf({ sessions }: TaskHost, session: Session): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const [, entry] of sessions.entriesOf(session)) entries.push(entry);
  return entries;
}
