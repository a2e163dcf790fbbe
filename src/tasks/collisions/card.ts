import { count, quote } from "../../base/text.ts";
import type { CardPart } from "../../domain/card.ts";
import { alreadyFailingOn } from "../../domain/change.ts";
import type { Findings, SomeFiles } from "../../domain/collision.ts";
import type { Place } from "../../domain/place.ts";
import { isOpen } from "../../domain/pull-request.ts";
import { baseNameOf, type Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Task } from "../../domain/task.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { quotePath } from "../changes/card.ts";

const TASKS_NAMED = 3;

/** What the findings have to say on one card. */
interface News {
  others: { id: string; files: SomeFiles }[];
  hasBaseMoved: boolean;
  baseConflicts?: SomeFiles;
}

/** Findings about an earlier snapshot stay until the next look replaces them, so that no line flickers. */
export function newsFor({ id, from }: Task, { tasks, collisions }: Findings): News {
  const others = collisions.flatMap(({ between: [one, other], files }) =>
    one === id || other === id ? { id: one === id ? other : one, files } : [],
  );
  const base = tasks[id]?.from === from ? tasks[id].base : undefined;
  return {
    others: others.sort((a, b) => a.id.localeCompare(b.id)),
    hasBaseMoved: base?.hasMoved ?? false,
    baseConflicts: base?.conflicts,
  };
}

export async function collisionPart(host: HostContext, change: Task, session: Session): Promise<CardPart> {
  if (session.project === undefined || change.size.files === 0) return {};
  const findings = await host.store.collisions.findingsOf(host.worker, session.project);
  const { others, hasBaseMoved, baseConflicts } = newsFor(change, findings);
  const lines: string[] = [];
  for (const { id, files } of others.slice(0, TASKS_NAMED))
    lines.push(`💥 Collides with ${await nameOfTask(host, id)}`, filesLine(files));
  if (others.length > TASKS_NAMED) lines.push(`💥 Collides with ${count(others.length - TASKS_NAMED, "more task")}`);
  if (!hasBaseMoved) return { lines };
  // The pull request's own line and button already deal with that conflict.
  const pull = await host.store.pullRequests.find(change.id);
  if (isOpen(pull) && pull.opened.status.hasConflict) return { lines };

  const branch = quote(baseNameOf(change.worktree), 30);
  if (baseConflicts) lines.push(`🔀 ${branch} has moved, and **conflicts**`, filesLine(baseConflicts));
  else lines.push(`🔄 ${branch} has moved, and this still merges`);
  if (whyNotNow(change, "task.update")) return { lines };
  const style = baseConflicts || alreadyFailingOn(change) ? "primary" : undefined;
  return { lines, buttons: [{ label: "Update", action: ["update-base", sessionIdOf(session.key)], style }] };
}

function filesLine({ first, count: all }: SomeFiles): string {
  return `-# ${first.map(quotePath).join(", ")}${all > first.length ? ` and ${all - first.length} more` : ""}`;
}

const isPublic = ({ guildId, isPrivate }: Place): boolean => guildId !== undefined && !isPrivate;

/** A link and no title: Discord shows the name behind it only to those who can see that channel. */
export async function nameOfTask({ store, sessions }: HostContext, id: string): Promise<string> {
  const places: Place[] = [];
  for (const { key, place } of (await store.tasks.find(id))?.sessions ?? []) {
    const found = (await sessions.threadOf(key)) ?? place;
    if (found) places.push(found);
  }
  const shown = places.find(isPublic);
  if (shown) return `<#${shown.channelId}>`;
  return places.length > 0 ? "a private task" : "a task that has no thread";
}
