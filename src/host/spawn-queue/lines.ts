import { Refusal } from "../../base/errors.ts";
import { agentOf } from "../../config/agents.ts";
import type { Activity } from "../../domain/activity.ts";
import { lineOf, MOST_QUEUED, placeIn } from "../../domain/line.ts";
import { isSpawnOf } from "../../domain/session-tree.ts";
import { SESSION_CONTROL } from "../../transport/contracts/session-control.ts";
import { askAll } from "../../transport/workers.ts";
import type { HostContext } from "../lifecycle/feature.ts";

/** What a person's busy spawns are doing, on every worker. */
export async function spawnsOf(host: HostContext, personId: string): Promise<Activity[]> {
  const { workload, sessions, worker } = host;
  const liveWorkers = async (): Promise<string[]> => (await host.liveWorkers()).filter((name) => name !== worker);
  const elsewhere = await askAll({ ...host, liveWorkers }, SESSION_CONTROL, (api) => api.activity({}));
  const all = [...elsewhere.flatMap(([, list]) => list), ...workload.busyKeys().map((key) => workload.activityOf(key))];
  const own = (await sessions.findAll(all.map(({ key }) => key))).filter((session) => isSpawnOf(personId, session));
  const keys = new Set(own.map(({ key }) => key));
  return all.filter(({ key }) => keys.has(key));
}

export const limitOf = ({ settings }: HostContext, agentId: string): number =>
  agentOf(settings, agentId).subagents.maxChildrenPerAgent;

/** The place that one more spawn would get, or 0 if it can start at once. It refuses if the queue is full. */
export async function nextPlace(host: HostContext, personId: string, agentId: string): Promise<number> {
  const line = lineOf(await spawnsOf(host, personId));
  const place = placeIn(line, line.ready.length, limitOf(host, agentId));
  if (line.notReady + Math.max(1, place) <= MOST_QUEUED) return place;
  throw new Refusal(
    `Your queue is full: ${MOST_QUEUED} of your tasks wait already. Try again once one has started, or take one out with \`/stop\` in its thread.`,
  );
}
