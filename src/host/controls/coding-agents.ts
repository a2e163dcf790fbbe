import { Refusal } from "../../base/errors.ts";
import { runsWithoutApproval } from "../../config/session-settings.ts";
import type { Session } from "../../domain/session.ts";
import { installedHarnesses, resolveHarness } from "../../runtimes/acp/harnesses.ts";
import type { Runtimes } from "../../runtimes/runtimes.ts";
import { CODING_AGENTS } from "../../transport/contracts/coding-agents.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";
import { beginsConfined, withSandboxDecided } from "../spawn/default-sandbox.ts";
import { codingAgentOf } from "../spawn/no-model.ts";

interface Parts extends Pick<HostContext, "sessions" | "workload"> {
  runtimes: Runtimes;
  steps: Steps;
}

export function serveCodingAgents(services: WorkerServices, parts: Parts): Served {
  const { settings } = services;
  const { sessions, runtimes, steps, workload } = parts;
  const { acp } = runtimes;

  async function withCurrentAgent(key: string, willStart = true): Promise<Session> {
    const session = await sessions.get(key);
    const chosen = codingAgentOf(settings, session);
    const agent = willStart ? await withSandboxDecided(services, { ...session, acp: chosen }) : chosen;
    return agent === session.acp ? session : sessions.update(key, () => ({ acp: agent }));
  }

  /** The caller as if it began a conversation with the agent now: a probe is confined as that would be. */
  async function probeFor(caller: Session, harness: string): Promise<Session> {
    if (runsWithoutApproval(settings, caller))
      return { ...caller, acp: { harness }, confinement: caller.confinement ?? {} };
    const place = await services.store.sessions.nearestPlaceOf(caller);
    const isConfined = await beginsConfined(services, { ...caller, acp: { harness } }, place);
    return { ...caller, acp: { harness, isConfined } };
  }

  return CODING_AGENTS.servedBy({
    async stopLateWork({ key }) {
      return Boolean((await runtimes.acpIfLoaded())?.stopLateWork((session) => session.key === key).length);
    },

    unloadConversation: async ({ agentSessionId }) => (await runtimes.acpIfLoaded())?.unload(agentSessionId),

    async inspectAgent({ key, start }) {
      const session = await withCurrentAgent(key, start);
      if (start) await steps.openSession(session);
      return (await acp()).inspect(session, start);
    },

    async chooseForAgent({ key, setting, value, mayLoosen }) {
      const session = await withCurrentAgent(key);
      await steps.openSession(session);
      const choice = await (await acp()).choose(session, setting, value, mayLoosen);
      await sessions.update(key, (latest) => ({ acp: latest.acp && { ...latest.acp, [setting]: choice.value } }));
      return choice;
    },

    async leaveForTerminal({ key }) {
      if (await workload.staysBusy(key))
        throw new Refusal("The session is at work. Wait until it is done, or use `/acp cancel`.");
      // Or a turn that began meanwhile would lose its process.
      return workload.whenIdle(key, async () => {
        const session = await withCurrentAgent(key);
        await steps.openSession(session);
        const command = await (await acp()).leaveForTerminal(session);
        await sessions.update(key, (latest) => ({ acp: latest.acp && { ...latest.acp, leftForTerminal: true } }));
        return command;
      });
    },

    async listAgentSessions({ harness, caller }) {
      const { id } = resolveHarness(settings, harness);
      return (await acp()).listSessions(id, await steps.openSession(caller), await probeFor(caller, id));
    },

    async diagnoseAgents({ harness, caller }) {
      const installed = installedHarnesses(settings);
      const harnesses = harness ? [resolveHarness(settings, harness).id] : installed;
      const [runtime, folder] = await Promise.all([acp(), steps.openSession(caller)]);
      const diagnoses = [];
      for (const id of harnesses) diagnoses.push(await runtime.diagnose(id, folder, await probeFor(caller, id)));
      return diagnoses;
    },
  });
}
