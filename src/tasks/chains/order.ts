import { Refusal } from "../../base/errors.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { allowsShip } from "../../domain/chain.ts";
import type { Task } from "../../domain/task.ts";
import type { Services } from "../../transport/services.ts";
import type { TaskHost } from "../context.ts";
import type { ShipJob } from "../shipping/method.ts";
import { lookAtEarlier } from "./earlier.ts";

/** Refuses a ship that would come before that of the task which it stands on. */
export async function requireItsTurn(services: Services, task: Task): Promise<void> {
  const state = task.follows && (await lookAtEarlier(services, task, task.follows)).state;
  if (allowsShip(state)) return;
  throw new Refusal(
    state === "gone"
      ? "The change that this task stands on is gone. Choose on the card how to go on."
      : "This task stands on another, and ships only after that one has merged. Its card says which.",
  );
}

/** At the front of the queue. A ship that was ahead has left it by now, but may not have stored how it went. */
export async function requireEarlierMerged(host: TaskHost, { task, ship, signal }: ShipJob): Promise<void> {
  const { follows } = task;
  if (!follows) return;
  const ahead = (await host.store.tasks.find(follows.task))?.operation;
  const running = ahead?.kind === "ship" && ahead.order < ship.order && host.operations.get(follows.task);
  if (running) await unlessAborted(running.ended, signal);
  if ((await lookAtEarlier(host, task, follows)).state !== "merged")
    throw new Refusal("The task that it stands on has not merged. Ship that one first.");
}
