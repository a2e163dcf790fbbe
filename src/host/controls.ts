import { Refusal } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { NO_MODEL, offeredModels, parseModel, providerOf } from "../config/providers.ts";
import { modelsOf, workspaceOf } from "../config/session-settings.ts";
import type { Session } from "../domain/session.ts";
import { installedHarnesses, resolveHarness } from "../runtimes/acp/harnesses.ts";
import type { Runtimes } from "../runtimes/runtimes.ts";
import type { Records } from "../store/sessions.ts";
import type { WorkerApi } from "../transport/contracts.ts";
import type { WorkerServices } from "../transport/services.ts";
import { diffWorktree } from "../workspace/git/worktrees.ts";
import type { Steps } from "./lifecycle/steps.ts";
import type { Interruption } from "./queue/interruption.ts";
import type { Workload } from "./queue/workload.ts";
import type { Archive } from "./runs/archive.ts";
import type { Endings } from "./runs/endings.ts";
import { agentInEffect, codingAgentOf, withRuntime } from "./spawn/no-model.ts";
import { planSpawn } from "./spawn/plan.ts";
import type { Spawner } from "./spawn/spawner.ts";
import type { TranscriptCache } from "./turn/transcript-cache.ts";

interface Parts {
  records: Records;
  workload: Workload;
  endings: Endings;
  archive: Archive;
  spawner: Spawner;
  runtimes: Runtimes;
  steps: Steps;
  transcripts: TranscriptCache;
}

const stoppedBy = (name: string): Interruption => ({
  status: "error",
  stopped: true,
  reason: `Stopped by ${quote(name)}.`,
});

/** A worker's answers to the Discord process. */
export function createControls(services: WorkerServices, parts: Parts): WorkerApi {
  const { settings } = services;
  const { records, workload, endings, archive, spawner, runtimes, steps, transcripts } = parts;
  const { acp } = runtimes;

  async function withItsRuntime(key: string): Promise<Session> {
    const session = await records.get(key);
    const agent = codingAgentOf(settings, session);
    return agent === session.acp ? session : records.update(key, () => ({ acp: agent }));
  }

  /** Gives how many sessions had work, in a turn or, as a coding agent may, after one. */
  async function stop(key: string, by: string): Promise<number> {
    const agents = await runtimes.acpIfLoaded();
    const late = agents?.stopLateWork((session) => [session.key, ...session.lineage].includes(key)) ?? [];
    return late.filter((each) => !workload.isBusy(each)).length + (await endings.stop(key, stoppedBy(by)));
  }

  function checkedModelOf(session: Session): string {
    const [model] = modelsOf(settings, session);
    if (!model) throw new Refusal(NO_MODEL);
    providerOf(settings, model);
    return model;
  }

  return {
    offer: async () => ({
      models: offeredModels(settings),
      harnesses: installedHarnesses(settings),
      busy: workload.busyKeys().length,
      draining: services.draining.aborted,
    }),

    checkSpawn: async (request) => void (await planSpawn(services, steps, withRuntime(settings, request))),

    async checkChannelSession({ session }) {
      const agent = codingAgentOf(settings, session);
      if (!agent) checkedModelOf(session);
      await steps.openSession(session);
      return { acp: agent };
    },

    checkHarness: async ({ harness }) => void resolveHarness(settings, harness),

    spawn: (request) => spawner.spawn(withRuntime(settings, request)),

    activity: async () => workload.busyKeys().map((key) => workload.activityOf(key)),

    defaultsOf: async ({ session }) => ({
      models: modelsOf(settings, session),
      cwd: workspaceOf(settings, session),
      acp: agentInEffect(settings, session),
    }),

    isBusy: async ({ key }) => workload.isBusy(key),

    stop: ({ key, by }) => stop(key, by),

    async stopLateWork({ key }) {
      return Boolean((await runtimes.acpIfLoaded())?.stopLateWork((session) => session.key === key).length);
    },

    unloadConversation: async ({ agentSessionId }) => (await runtimes.acpIfLoaded())?.unload(agentSessionId),

    async close({ key, by }) {
      await stop(key, by);
      await workload.whenIdle(key, () => archive.archive(key));
    },

    async reset({ key, by }) {
      await stop(key, by);
      await workload.whenIdle(key, async () => {
        const session = await records.get(key);
        const transcript = await transcripts.of(session);
        const firstEntry = transcript.length;
        await transcript.append({ kind: "cut", keepFrom: firstEntry });
        await archive.release(session);
        await records.update(key, ({ acp, depth, treeUsd }) => ({
          firstEntry,
          context: undefined,
          execAllowed: false,
          atStepLimit: undefined,
          acp: acp && { harness: acp.harness, mode: acp.mode, model: acp.model },
          // A channel's session never ends, so its cost counts from its last reset.
          treeUsd: depth === 0 ? 0 : treeUsd,
        }));
      });
    },

    async setModel({ key, model }) {
      const models = model === undefined ? undefined : [parseModel(settings, model)];
      return checkedModelOf(await records.update(key, () => ({ models })));
    },

    setQueueMode: async ({ key, queueMode }) => void (await records.update(key, () => ({ queueMode }))),

    async diff({ key }) {
      const session = await records.get(key);
      const { worktree } = session;
      if (!worktree)
        throw new Refusal("This session has no worktree. Spawn one with `worktree: True` to review changes.");
      await steps.openSession(session);
      const { patch, ...summary } = await diffWorktree(settings, worktree);
      return { branch: worktree.branch, ...settings.secrets.hideIn(summary), patchBase64: patch.toString("base64") };
    },

    async inspectAgent({ key, start }) {
      const session = await withItsRuntime(key);
      if (start) await steps.openSession(session);
      return (await acp()).inspect(session, start);
    },

    async chooseForAgent({ key, setting, value, mayLoosen }) {
      const session = await withItsRuntime(key);
      await steps.openSession(session);
      const choice = await (await acp()).choose(session, setting, value, mayLoosen);
      await records.update(key, (latest) => ({ acp: latest.acp && { ...latest.acp, [setting]: choice.value } }));
      return choice;
    },

    async listAgentSessions({ harness, caller }) {
      return (await acp()).listSessions(resolveHarness(settings, harness).id, await steps.openSession(caller));
    },

    async diagnoseAgents({ harness, caller }) {
      const installed = installedHarnesses(settings);
      const harnesses = harness ? [resolveHarness(settings, harness).id] : installed;
      const [runtime, folder] = await Promise.all([acp(), steps.openSession(caller)]);
      const diagnoses = [];
      for (const id of harnesses) diagnoses.push(await runtime.diagnose(id, folder));
      return diagnoses;
    },
  };
}
