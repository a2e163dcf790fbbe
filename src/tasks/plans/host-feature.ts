import { workerAddress } from "../../domain/addresses.ts";
import type { Answer, AskedQuestion } from "../../domain/question.ts";
import type { Planning, Session } from "../../domain/session.ts";
import type { SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import { SESSION_CONTROL } from "../../transport/contracts/session-control.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { findTask } from "../records.ts";
import { PLANS } from "./contract.ts";
import { withoutPlanning, withPlanning } from "./mode.ts";

export interface PlanSteps {
  contract: Served;
  /** Once the spawn's worktree is decided. */
  planSpawn(plan: SpawnPlan, request: SpawnRequest): Promise<SpawnPlan>;
  beforeTurn(turn: Turn): Promise<void>;
  afterTurn(turn: Turn): Promise<void>;
  afterAnswer(asked: AskedQuestion, answer: Answer): Promise<void>;
}

/** Decides which sessions are `planning`. The sandbox, the tools and the approvals hold them to it. */
export function plans(host: TaskHost): PlanSteps {
  const { sessions, store, bus, worker, processes } = host;

  async function planningFor(session: Session, request: SpawnRequest): Promise<Planning | undefined> {
    const { requester, caller, beside, plansFirst, project } = request;
    if (session.reviewId || session.reverts) return undefined;
    if (requester.kind === "session" && caller.planning) return { isInherited: true };
    const joinsPlanning = beside?.planning && beside.worktree?.path === session.worktree?.path;
    return plansFirst || joinsPlanning || (await findProject(host, project))?.plan ? {} : undefined;
  }

  return {
    contract: PLANS.servedBy({
      async begin({ key, isInherited, by }) {
        await sessions.update(key, (session) => withPlanning(session, { isInherited }));
        await SESSION_CONTROL.at(bus, workerAddress(worker)).stop({ key, by });
        await processes.endAllOf(key);
      },
    }),

    async planSpawn(plan, request) {
      const { session } = plan;
      const planning = await planningFor(session, request);
      return planning ? { ...plan, session: { ...session, ...withPlanning(session, planning) } } : plan;
    },

    // A sub-agent may run on another worker than the approval, so it looks for itself.
    async beforeTurn(turn) {
      if (!turn.session.planning?.isInherited) return;
      const ancestors = await sessions.findAll(turn.session.lineage);
      if (!ancestors.some(({ planning }) => planning && !planning.isInherited)) await turn.update(withoutPlanning);
    },

    // Each message repeats the rule, so that it outlasts a summary or a reset.
    async afterTurn(turn) {
      if (!turn.session.planning || turn.session.planning.isInherited) return;
      await turn.update((session) => (session.planning ? withPlanning(session, session.planning) : {}));
    },

    async afterAnswer({ sessionKey, question }, answer) {
      if (question.kind !== "plan" || answer.decision !== "once") return;
      const session = await sessions.get(sessionKey);
      const task = await findTask(host, session);
      const plan = { text: question.text, by: answer.by, sessionKey };
      if (task) await host.tasks.report(task.id, { type: "plan-approved", plan });
      const sharing = session.worktree ? await store.listings.inWorktree(worker, session.worktree) : [];
      for (const key of new Set([sessionKey, ...sharing.map((each) => each.key)]))
        await sessions.updateIfStored(key, withoutPlanning);
    },
  };
}
