import type { Session } from "../../domain/session.ts";
import type { CreateHostFeature, HostContext } from "../../host/lifecycle/feature.ts";
import { unsettledBatch } from "../../host/queue/batch.ts";
import { LimitReached } from "../../runtimes/limit-reached.ts";
import { USAGE_LIMITS } from "./contract.ts";
import { UsageLimits } from "./limits.ts";

/** Holds back the turns of a login that is at its usage limit, and lets them go on in order. */
export const usageLimits: CreateHostFeature = (host) => {
  const limits = new UsageLimits(host);
  /** The sessions that a person has written to since their last turn was asked for. */
  const prompted = new Set<string>();
  host.inbox.on("mail", ({ sessionKey, author, run }) => {
    if (limits.hasAny && (author || run?.requester.kind === "person")) prompted.add(sessionKey);
  });

  return {
    contracts: [USAGE_LIMITS.servedBy({ tryAgain: async ({ key }) => limits.tryAgain(await host.sessions.get(key)) })],
    start: () => limits.start(),
    stop: async () => limits.stop(),

    async waitsOf(session) {
      const isPrompted = prompted.delete(session.key);
      if (!limits.hasAny) return [];
      const limit = limits.inForceFor(session);
      if (limit && (await hasEndedTurn(host, session))) return [];
      // Where Bobbin has asked for a person, their message is as good as a tap.
      if (isPrompted && limit && limit.tryAt === undefined) await limits.tryAgain(session);
      return limits.waitsOf(session);
    },

    async admitTurn({ key }) {
      await limits.noteStart(key);
      return true;
    },

    // For a turn that was under way, or queued for a process, when another met the limit.
    async beforeModelCall({ session }) {
      const limit = limits.inForceFor(session);
      if (limit) throw new LimitReached({ text: limit.text });
    },

    afterParking: ({ session }, report) => limits.noteRefusal(session, report),

    onToolUse: ({ session }) => limits.noteSuccess(session.key),

    async afterUsage({ session }, { output }) {
      if (output > 0) await limits.noteSuccess(session.key);
    },

    async afterTurn({ session }, { status }) {
      if (status === "success") await limits.noteSuccess(session.key);
    },
  };
};

/** Bobbin stopped after the turn's end. What is left of it, such as its check, needs no model. */
async function hasEndedTurn({ transcripts, inbox }: HostContext, session: Session): Promise<boolean> {
  const transcript = await transcripts.of(session);
  const begunAt = unsettledBatch(transcript, inbox.of(session.key))?.begunAt;
  return begunAt !== undefined && transcript.from(begunAt).some(({ kind }) => kind === "end");
}
