import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import { parseModel } from "../../config/providers.ts";
import type { Place } from "../../domain/place.ts";
import type { Session } from "../../domain/session.ts";
import type { Runtimes } from "../../runtimes/runtimes.ts";
import type { Store } from "../../store/store.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import { SESSION_CONTROL } from "../../transport/contracts/session-control.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";
import type { Interruption } from "../queue/interruption.ts";
import type { Archive } from "../runs/archive.ts";
import type { Endings } from "../runs/endings.ts";
import { checkedModelOf } from "./checked-model.ts";

interface Parts extends Pick<HostContext, "sessions" | "workload" | "transcripts"> {
  endings: Endings;
  archive: Archive;
  runtimes: Runtimes;
  steps: Steps;
}

const stoppedBy = (name: string): Interruption => ({
  status: "error",
  stopped: true,
  reason: `Stopped by ${quote(name)}.`,
});

export function serveSessionControl(services: WorkerServices, parts: Parts): Served {
  const { settings } = services;
  const { sessions, workload, endings, archive, runtimes, transcripts, steps } = parts;

  /** Returns how many sessions had work, in a turn or, as a coding agent or a feature may, after one. */
  async function stop(key: string, by: string): Promise<number> {
    const agents = await runtimes.acpIfLoaded();
    const isInTree = (session: Session): boolean => [session.key, ...session.lineage].includes(key);
    const late = new Set([...(agents?.stopLateWork(isInTree) ?? []), ...steps.stopWork(isInTree)]);
    return [...late].filter((each) => !workload.isBusy(each)).length + (await endings.stop(key, stoppedBy(by)));
  }

  return SESSION_CONTROL.servedBy({
    activity: async () => workload.busyKeys().map((key) => workload.activityOf(key)),

    isBusy: async ({ key }) => workload.isBusy(key),

    stop: ({ key, by }) => stop(key, by),

    async close({ key, by }) {
      await stop(key, by);
      await workload.whenIdle(key, () => archive.archive(key));
    },

    async reset({ key, by }) {
      await stop(key, by);
      await workload.whenIdle(key, async () => {
        const session = await sessions.get(key);
        const transcript = await transcripts.of(session);
        const firstEntry = transcript.length;
        await transcript.append({ kind: "cut", keepFrom: firstEntry });
        await archive.release(session);
        await sessions.update(key, ({ acp, depth, treeUsd }) => ({
          firstEntry,
          context: undefined,
          grantedTools: undefined,
          atStepLimit: undefined,
          acp: acp && { harness: acp.harness, mode: acp.mode, model: acp.model },
          // A channel's session never ends, so its cost counts from its last reset.
          treeUsd: depth === 0 ? 0 : treeUsd,
        }));
      });
    },

    changeAgent: ({ key, agent: { agentId, models, acp, confinement }, gist, handover }) =>
      workload.whenIdle(key, async () => {
        const session = await sessions.get(key);
        // First, so that what the outgoing agent still writes comes before the cut.
        await archive.release(session);
        const transcript = await transcripts.of(session);
        const stored = transcript.lastIndexOf((entry) => entry.kind === "cut" && entry.handover?.id === handover.id);
        const firstEntry = stored < 0 ? transcript.length : stored;
        if (stored < 0) await transcript.append({ kind: "cut", keepFrom: firstEntry, summary: gist, handover });
        const forgotten = { context: undefined, grantedTools: undefined, atStepLimit: undefined };
        await sessions.update(key, () => ({ agentId, models, acp, confinement, firstEntry, ...forgotten }));
        transcript.forgetBefore(firstEntry);
      }),

    async setModel({ key, model }) {
      const models = model === undefined ? undefined : [parseModel(settings, model)];
      const session = await sessions.update(key, () => ({ models }));
      // It may have been waiting for its last provider.
      workload.wake();
      return checkedModelOf(settings, session);
    },

    async moveToPrivate({ key, place, by }) {
      for (const session of await moveToPrivate(services.store, key, place, by)) {
        services.bus.publish("movedToPrivate", { key: session.key, place });
        if (!session.acp) continue;
        // Only a new process can be shown the folder of that thread's files.
        const restart = workload.whenIdle(session.key, () => archive.release(session));
        inBackground(services.log, "ending a moved session's agent", restart);
      }
    },

    setQueueMode: async ({ key, queueMode }) => void (await sessions.update(key, () => ({ queueMode }))),
  });
}

/**
 * Makes a session private to `place`, with the sub-agents below it that have no thread of their own, as it may pass on
 * to them what it hears there. Returns them all.
 */
async function moveToPrivate(store: Store, key: string, place: Place, by: string): Promise<Session[]> {
  const move = async (each: string): Promise<Session[]> => {
    const moved = [await store.sessions.update(each, () => ({ privateTo: place, moved: { by, with: key } }))];
    for (const child of await store.listings.childrenOf(each))
      if (!(await store.sessions.threadOf(child.key))) moved.push(...(await move(child.key)));
    return moved;
  };
  return move(key);
}
