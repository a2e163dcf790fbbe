import { audiencesOf } from "../../domain/audience.ts";
import type { Place } from "../../domain/place.ts";
import { homeOf, nameOf, type Session } from "../../domain/session.ts";
import type { SpawnPlan } from "../../domain/spawn.ts";
import type { HostContext, HostFeature } from "../../host/lifecycle/feature.ts";
import { forgetInTrail } from "./forget.ts";
import { type NewEntry, Trail } from "./trail.ts";

/** Whoever can reach a session can reach its entries. */
function about(session: Session, place: Place = homeOf(session)): Pick<NewEntry, "place" | "session" | "audiences"> {
  return { place, session: { key: session.key, name: nameOf(session) }, audiences: audiencesOf(session) };
}

function spawnedThrough({ session, mail }: SpawnPlan): "agent" | "schedule" | undefined {
  if (session.lineage.length > 0) return "agent";
  return mail?.run.source === "cron" ? "schedule" : undefined;
}

/** Records spawns, the answers to approvals, and what ran. */
export function audit(host: HostContext): HostFeature {
  const trail = new Trail(host);
  return {
    afterSpawn: (plan) =>
      trail.record(`spawn/${plan.session.key}`, {
        action: "spawned",
        through: spawnedThrough(plan),
        userId: plan.session.startedBy,
        ...about(plan.session),
      }),

    async afterAnswer({ id, question, sessionKey, place }, answer) {
      if (question.kind === "form" || !("by" in answer) || answer.decision === "submit" || answer.decision === "reply")
        return;
      // A plan's words go with its session, so the trail keeps none of them.
      const { title, detail } = question.kind === "plan" ? { title: "Approve plan", detail: "the plan" } : question;
      const session = await host.sessions.find(sessionKey);
      await trail.record(`answer/${id}`, {
        ...(answer.decision === "deny" ? { action: "denied" } : { action: "approved", scope: answer.decision }),
        title,
        detail,
        userId: answer.by.id,
        ...(session ? about(session, place) : { place, audiences: [] }),
      });
    },

    deleteSession: (session) => forgetInTrail(host.store, session),

    onToolUse({ payer, session, place }, { id, tool, detail, allowedBy }) {
      const cause = `tool/${session.key}/${id}`;
      if (!allowedBy) return trail.withdraw(cause);
      return trail.record(cause, { action: "ran", tool, detail, allowedBy, userId: payer, ...about(session, place) });
    },
  };
}
