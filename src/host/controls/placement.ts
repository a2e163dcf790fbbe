import { offeredModels } from "../../config/providers.ts";
import { modelsOf, workspaceOf } from "../../config/session-settings.ts";
import { installedHarnesses, resolveHarness } from "../../runtimes/acp/harnesses.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import { PLACEMENT } from "../../transport/contracts/placement.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { Steps } from "../lifecycle/steps.ts";
import type { Workload } from "../queue/workload.ts";
import { agentInEffect, codingAgentOf, withRuntime } from "../spawn/no-model.ts";
import { planSpawn } from "../spawn/plan.ts";
import type { Spawner } from "../spawn/spawner.ts";
import { checkedModelOf } from "./checked-model.ts";

interface Parts {
  workload: Workload;
  spawner: Spawner;
  steps: Steps;
}

export function servePlacement(services: WorkerServices, parts: Parts): Served {
  const { settings } = services;
  const { workload, spawner, steps } = parts;

  return PLACEMENT.servedBy({
    offer: async () => ({
      models: offeredModels(settings),
      harnesses: installedHarnesses(settings),
      busy: workload.busyKeys().length,
      draining: services.draining.aborted,
    }),

    checkSpawn: (request) => planSpawn(services, steps, withRuntime(settings, request)),

    async checkChannelSession({ session }) {
      const agent = codingAgentOf(settings, session);
      if (!agent) checkedModelOf(settings, session);
      await steps.openSession(session);
      return { acp: agent };
    },

    checkHarness: async ({ harness }) => void resolveHarness(settings, harness),

    spawn: (request) => spawner.spawn(withRuntime(settings, request)),

    defaultsOf: async ({ session }) => ({
      models: modelsOf(settings, session),
      cwd: workspaceOf(settings, session),
      acp: agentInEffect(settings, session),
    }),
  });
}
