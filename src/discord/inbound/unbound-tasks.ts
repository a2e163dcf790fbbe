import type { Place } from "../../domain/place.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Task } from "../../domain/task.ts";
import { statusOf } from "../../domain/task-status.ts";
import { postCard } from "../../transport/cards.ts";
import type { Bot } from "../bot.ts";

const MOST_HELD = 20;

/** A task's thread that no longer leads to its session. */
export interface UnboundTask {
  task: Task;
  sessionKey: string;
  place: Place;
}

/** The task that was last in this thread, unless it has another by now or this one has another session. */
export async function unboundTaskAt({ store, bindings }: Bot, threadId: string): Promise<UnboundTask | undefined> {
  if (bindings.at(threadId)) return undefined;
  for (const task of await store.tasks.listInThread(threadId)) {
    for (const { key: sessionKey, place } of task.sessions) {
      if (place?.channelId !== threadId || bindings.of(sessionKey)) continue;
      if ((await store.bindings.lastThreadOf(sessionKey)) === threadId) return { task, sessionKey, place };
    }
  }
  return undefined;
}

/** Answers the first message with the way back. Until Resume is tapped, it and those after it are held. */
export async function offerWayBack(bot: Bot, unbound: UnboundTask, messageId: string): Promise<void> {
  const { store, poster } = bot;
  const { task, sessionKey, place } = unbound;
  if (statusOf(task).name === "discarded") return offerRestore(bot, unbound);
  const held = await store.bindings.heldMessages(place.channelId);
  if (held.includes(messageId)) return;
  if (held.length === 0) {
    const text = "This thread is unbound, so the agent has not read that. Tap Resume to deliver it.";
    await poster.post(`held/${messageId}`, place, { kind: "notice", text, offer: { action: "resume", sessionKey } });
  }
  await store.bindings.saveHeldMessages(place.channelId, [...held, messageId].slice(-MOST_HELD));
}

function offerRestore({ poster, clock }: Bot, { task, sessionKey, place }: UnboundTask): Promise<void> {
  const isKept = (task.discardedWork?.until ?? 0) > clock.now();
  const advice = isKept ? "Tap Restore, then write again." : "Mention Bobbin to start a new one.";
  return postCard(poster, place, {
    key: `discarded/${task.id}/${task.since}`,
    text: `This task is discarded, so no agent reads this thread. ${advice}`,
    buttons: isKept
      ? [{ label: "Restore", action: ["change", sessionIdOf(sessionKey), "restore"], style: "primary" }]
      : [],
    inPlace: true,
    isNeeded: true,
  });
}
