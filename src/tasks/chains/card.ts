import type { CardButton, CardPart } from "../../domain/card.ts";
import type { Follows } from "../../domain/chain.ts";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Task } from "../../domain/task.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { nameOfTask } from "../collisions/card.ts";

/** The prefix of the buttons that say what becomes of the earlier task's change. */
export const EARLIER_CHANGE = "earlier-change";

/** What the task waits for or stands on, and the choices that this leaves. */
export async function chainPart(host: HostContext, task: Task, { key }: Session): Promise<CardPart> {
  const { follows } = task;
  if (!follows) return {};
  const { state, standsOn } = follows;
  const id = sessionIdOf(key);
  const choice = (label: string, act: string): CardButton[] =>
    whyNotNow(task, "task.leave-chain") ? [] : [{ label, action: [EARLIER_CHANGE, id, act], style: "primary" }];
  const buttons: CardButton[] = [];
  if (state === "gone" || state === "stuck" || state === "private") buttons.push(...choice("Go on without it", "drop"));
  if (state === "gone" && standsOn) buttons.push(...choice("Keep its change", "keep"));
  if (state === "ready" && standsOn && !whyNotNow(task, "task.update"))
    buttons.push({ label: "Update", action: ["update-base", id], style: "primary" });
  const name = (await host.store.tasks.find(follows.task)) ? await nameOfTask(host, follows.task) : "a deleted task";
  return { lines: [`⛓️ ${standsOn ? standingText(follows, name) : waitingText(follows, name)}`], buttons };
}

function waitingText({ state, reason }: Follows, name: string): string {
  if (state === "gone") return `It was to follow ${name}, whose change is gone.`;
  if (state === "private") return "It was to follow a task that has become private, so it cannot have that change.";
  if (state === "stuck") return `It starts once ${name} is ready. ${reason}`;
  return `It starts on top of ${name}, once that is ready.`;
}

function standingText({ state }: Follows, name: string): string {
  if (state === "merged") return `Stands on ${name}, which has merged.`;
  if (state === "gone") return `Stands on ${name}, whose change is gone. Go on without it, or keep it as part of this.`;
  if (state === "private") return "Stands on a task that has become private, and ships after it.";
  return `Stands on ${name}, and ships after it.${state === "ready" ? " That has changed since." : ""}`;
}
