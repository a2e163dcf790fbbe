import { shorten } from "../../base/text.ts";
import type { CardPart } from "../../domain/card.ts";
import { alreadyFailingOn } from "../../domain/change.ts";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { type Task, taskIdOf } from "../../domain/task.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import { nameOfTask, newsFor } from "../collisions/card.ts";
import type { TaskHost } from "../context.ts";
import { FIX_BASE, findBaseFix } from "./base-fix.ts";

/** For a task that fails only as its base does: Fix main, or the task that is doing so. */
export async function baseFixPart(host: TaskHost, task: Task, session: Session): Promise<CardPart> {
  const { store, worker } = host;
  const redBase = alreadyFailingOn(task);
  if (!redBase || !task.project || task.size.files === 0) return {};
  const fix = await findBaseFix(host, worker, task.project);
  if (fix?.worktree) return { lines: [`🔧 Being fixed in ${await nameOfTask(host, taskIdOf(fix.worktree))}`] };
  // The card then offers Update.
  if (newsFor(task, await store.collisions.findingsOf(worker, task.project)).hasBaseMoved)
    return { lines: ["-# Update to see whether it still fails."] };
  if (whyNotNow(task, "task.fix-base")) return {};
  const label = `Fix ${shorten(redBase.branch, 30)}`;
  return { buttons: [{ label, action: [FIX_BASE, sessionIdOf(session.key)], style: "primary" }] };
}
