import { Refusal } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import type { Session } from "../../domain/session.ts";
import { type Task, waitOf } from "../../domain/task.ts";
import type { TaskHost } from "../context.ts";
import { competitorOf } from "../league/competitor.ts";
import { busySessionsOf } from "../observe.ts";
import { beginOperation } from "../operations.ts";
import { findProject } from "../projects/registry.ts";
import { isAtLimit, successorNamed } from "./agents.ts";
import { planHandover } from "./hand-over.ts";

/** Hands a task that waits for a limit to the first of its project's `fallback` that can take it. Returns whether it did. */
export async function fallBack(host: TaskHost, task: Task): Promise<boolean> {
  if (task.operation || waitOf(task)?.on !== "limit") return false;
  const { fallback = [] } = (await findProject(host, task.project)) ?? {};
  for (const session of await busySessionsOf(host, task)) {
    // The limit may be over, with the session only waiting for its turn in line.
    if (!(await isAtLimit(host, session))) continue;
    for (const name of fallback) if (await tryAgent(host, task, session, name)) return true;
  }
  return false;
}

async function tryAgent(host: TaskHost, task: Task, session: Session, agent: string): Promise<boolean> {
  const { settings, sessions, log } = host;
  try {
    const successor = { ...session, ...(await successorNamed(host, session, agent)) };
    if (task.triedAgents?.includes(competitorOf(settings, successor))) return false;
    const make = await planHandover(host, {
      ...{ sessionKey: session.key, agent, count: task.handovers?.count ?? 0, isFallback: true },
      by: { id: session.startedBy, name: "Bobbin" },
      place: await sessions.nearestPlaceOf(session),
    });
    const { outcome } = await beginOperation(host, "task.hand-over", session.key, make);
    inBackground(log, "handing a task over", outcome);
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    log.info({ task: task.id, agent }, `A fallback was skipped. ${error.message}`);
    return false;
  }
}

/** How long until a limit ends, which may be that of an agent that could then take the waiting task. */
export async function timeToNextReset({ store, clock }: TaskHost, task: Task): Promise<number | undefined> {
  if (!task.project || waitOf(task)?.on !== "limit") return undefined;
  const times = (await store.usageLimits.list()).map(({ tryAt = 0 }) => tryAt - clock.now()).filter((ms) => ms > 0);
  return times.length > 0 ? Math.min(...times) : undefined;
}
