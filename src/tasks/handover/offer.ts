import type { CardPart } from "../../domain/card.ts";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { type Task, waitOf } from "../../domain/task.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import { statusOf } from "../../domain/task-status.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { configuredAgents, usableAgents } from "./agents.ts";

/** The prefix of its button and its menu. */
export const CONTINUE_WITH = "continue-with";

/** Only an agent that cannot go on is replaced. */
export function whyNoHandover({ workload }: TaskHost, task: Task, { key }: Session): string | undefined {
  const hasFailed = task.sessions[0]?.key === key && statusOf(task).name === "turn-failed";
  const isParked = waitOf(task)?.on === "limit" && workload.activityOf(key).mail > 0;
  const reason = "This session's agent has not failed and is at no limit, so it keeps the task. Look at its card.";
  return whyNotNow(task, "task.hand-over") ?? (hasFailed || isParked ? undefined : reason);
}

/** What the menu offers: the project's `fallback` first. */
export async function offeredAgents(host: TaskHost, session: Session): Promise<string[]> {
  const { fallback = [] } = (await findProject(host, session.project)) ?? {};
  const configured = configuredAgents(host.settings, session);
  const spelled = fallback.map((name) => configured.find((each) => each.toLowerCase() === name.toLowerCase()) ?? name);
  return usableAgents(host, session, [...spelled, ...configured]);
}

export async function handoverPart(host: TaskHost, task: Task, session: Session): Promise<CardPart> {
  if (whyNoHandover(host, task, session) || (await offeredAgents(host, session)).length === 0) return {};
  return { buttons: [{ label: "Continue with…", action: [CONTINUE_WITH, sessionIdOf(session.key), "menu"] }] };
}
