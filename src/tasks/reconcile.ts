import { Refusal, ShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { isTurnRunning, type Task, waitOf } from "../domain/task.ts";
import { type Status, statusOf } from "../domain/task-status.ts";
import { addUsage, formatCost, NO_USAGE } from "../domain/usage.ts";
import { postCard } from "../transport/cards.ts";
import { cardOf } from "./card.ts";
import { runCheckIfDue } from "./checks/check.ts";
import type { TaskHost } from "./context.ts";
import { fallBack, timeToNextReset } from "./handover/fallback.ts";
import { busySessionsOf, observe } from "./observe.ts";
import { allProjects } from "./projects/registry.ts";
import { refreshProof } from "./proofs/refresh.ts";
import { openTasksOf } from "./records.ts";

/** Follows every save of a task, and whatever else may have changed its status. Only this draws its card. */
export async function reconcileTask(
  host: TaskHost,
  id: string,
  reviewIfDue: (task: Task) => Promise<void>,
  shipIfApproved: (task: Task) => Promise<Task>,
): Promise<number | undefined> {
  const known = await host.store.tasks.find(id);
  if (!known) return;
  // First, so that no card offers a green Merge for files that deserve a warning.
  await refreshProof(host, known).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    host.log.warn({ err: error, task: id }, "A change's tests could not be read. A ship tries again.");
  });
  const observed = await host.tasks.decide(id, async (stored) => [await observe(host, stored)]);
  // Before the card, which would ask for a tap that has been given.
  const task = await withSessionForCard(host, await shipIfApproved(observed));
  if (await fallBack(host, task)) return;
  if (task.project) host.reconcilers.evidence.soon(id);
  // A turn runs its check itself.
  if (task.check?.state === "running" && !host.checks.has(id) && !task.operation && !isTurnRunning(task)) {
    const session = await host.sessions.get(task.sessions[0]?.key ?? task.sessionKey);
    const beforeResult = (checked: Task): Promise<void> =>
      reviewIfDue(checked).catch((error: unknown) => {
        if (error instanceof ShuttingDown) throw error;
        host.log.error({ err: error, task: id }, "A review could not start. The check's result stands.");
      });
    inBackground(host.log, "running a check", runCheckIfDue(host, session, host.stopping, { beforeResult }));
  }
  // Any other operation is over in a moment.
  if (!task.operation || task.operation.kind === "ship") await showCards(host, task);
  return timeToNextReset(host, task);
}

/** After a reload, which may have changed a project's check or its ways to ship. */
export async function reconcileOpenTasks(host: TaskHost): Promise<void> {
  for (const project of await allProjects(host))
    for (const { id } of await openTasksOf(host, project.id)) host.reconcilers.task.soon(id);
}

/** A session joins with its first turn, but a task that waits for that turn needs a place for its card. */
async function withSessionForCard({ tasks, sessions }: TaskHost, task: Task): Promise<Task> {
  const wait = task.state === "waiting" && waitOf(task);
  if (!wait || wait.on === "race" || task.sessions.length > 0) return task;
  const session = { key: task.sessionKey, place: await sessions.threadOf(task.sessionKey) };
  return tasks.decide(task.id, ({ removed }) => (removed ? [] : [{ type: "joined", session }]));
}

/** A plain spawn gets one once it has changed a file. After a merge, that card stands until the files change. */
function hasCard({ project, size, steps, removed, merged }: Task, status: Status): boolean {
  if (merged && size.files === 0) return status.name === "merged";
  return project !== undefined || size.files > 0 || steps.length > 0 || removed !== undefined;
}

async function whomToPing(host: TaskHost, task: Task, { section, name }: Status): Promise<string | undefined> {
  // A question pings by itself.
  if (section !== "needs-you" || name === "asking") return undefined;
  if (name !== "limit-needs-you") return task.card.toPing;
  // No turn has ended, so nobody is noted. For other waiters, the limit's own notice pings.
  if (task.card.pinged) return undefined;
  const keys = new Set((await busySessionsOf(host, task)).map(({ key }) => key));
  const waiters = (await host.store.usageLimits.list()).flatMap((limit) => limit.waiters);
  return waiters.find(({ sessionKey, hasCard }) => hasCard && keys.has(sessionKey))?.payer;
}

async function showCards(host: TaskHost, task: Task): Promise<void> {
  const { poster, tasks } = host;
  const { revision, shownRevision } = task.card;
  const status = statusOf(task);
  const isNews = revision > shownRevision;
  const ping = await whomToPing(host, task, status);
  // While the agent speaks, the card only loses its buttons. Nor does a task's end call for a new message.
  const isSpeaking = task.observed.activity && status.name !== "checking" && task.state !== "waiting";
  const isQuiet = isSpeaking || status.name === "waiting-for-race" || status.name === "closed";
  const staysPut = isQuiet || (task.merged && task.card.hasShownMerge);

  const sessions = hasCard(task, status) ? await host.sessions.findAll(task.sessions.map(({ key }) => key)) : [];
  const cost = formatCost(sessions.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE));
  for (const [index, session] of sessions.entries()) {
    const thread = await host.sessions.threadOf(session.key);
    const place = thread ?? task.sessions.find(({ key }) => key === session.key)?.place;
    // Even an edit would reopen a thread that its session has left.
    if (!place || (!thread && (!isNews || staysPut))) continue;
    const isLatest = index === 0;
    const card = await cardOf(host, {
      task,
      session,
      cost,
      mention: isLatest ? (ping ?? task.card.pinged) : undefined,
    });
    const pinging = isLatest && ping ? { id: String(revision), userId: ping } : undefined;
    await postCard(poster, place, { ...card, ping: pinging, inPlace: !pinging && !(isLatest && isNews && !staysPut) });
  }
  if (isNews || ping) await tasks.report(task.id, { type: "card-shown", revision, pinged: ping, status: status.name });
}
