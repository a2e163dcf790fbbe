import { Refusal } from "../../base/errors.ts";
import { checkOf } from "../../domain/change.ts";
import type { Revert, RevertApproval } from "../../domain/revert.ts";
import type { Task } from "../../domain/task.ts";
import { statusOf } from "../../domain/task-status.ts";
import { leaveNote } from "../agent-mail.ts";
import type { TaskHost } from "../context.ts";
import type { TasksApi } from "../contract.ts";
import { SHIP_METHODS } from "../ship-methods.ts";
import { requireChange } from "../shipping/admission.ts";
import { availableMethods, requireMethod } from "../shipping/method.ts";

/**
 * Ships a clean revert in the name of whoever tapped Revert, once its check has passed. Anything else that happens
 * first, such as a message or a stop, leaves it to the card. Gives the task as it then stands.
 */
export async function shipRevertIfDue(host: TaskHost, api: TasksApi, task: Task): Promise<Task> {
  const { id, revert, operation, lastTurn, tree } = task;
  const approval = revert?.approval;
  if (!revert || !approval || operation?.kind === "revert") return task;
  const status = statusOf(task).name;
  const isUntouched = tree === approval.tree && !lastTurn && !task.observed.activity;
  if (isUntouched && status === "checking") return task;

  const check = checkOf(task);
  if (isUntouched && status === "ready") {
    await ship(host, api, task, revert, approval).catch(async (error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      const reason = `⚠️ Not reverted. ${error.message}`;
      await host.tasks.report(id, { type: "ship-refused", reason, toPing: approval.by.id });
    });
  } else if (check?.state === "failed")
    await leaveNote(host, task.sessionKey, `[The check failed on that change: ${check.summary}]\n${check.output}`);
  return host.tasks.report(id, { type: "revert-approval-ended" });
}

async function ship(
  host: TaskHost,
  api: TasksApi,
  { id, sessionKey: key }: Task,
  { how, message }: Revert,
  { tree, by, place }: RevertApproval,
): Promise<void> {
  const shippable = await requireChange(host, await host.sessions.get(key));
  const available = await availableMethods(host, SHIP_METHODS, shippable);
  const method =
    available.find(({ name }) => name === how) ?? (await requireMethod(host, SHIP_METHODS, undefined, shippable));
  await api.ship({ key, how: method.name, cause: `revert/${id}`, place, approver: by, shownTree: tree, message });
}
