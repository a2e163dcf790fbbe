import type { Act, ActSteps } from "../../src/discord/interactions/acts.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import type { ActOutcome } from "../../src/domain/audit.ts";
import { nameOf } from "../../src/domain/session.ts";
import type { Trail } from "../../src/operations/audit/trail.ts";
import { audiencesFor } from "../../src/sessions/reach.ts";

function isStranger({ bot: { access }, member, place }: Context): boolean {
  return !access.mayPrompt(member, place) && !access.mayApprove(member, place) && !member.managesServer;
}

/** An act is stored before it begins, so that no crash can leave one that is not on record. */
export function recordActs(trail: Trail): ActSteps {
  /** Where each act under way began. It may unbind its thread. */
  const begun = new WeakMap<Act, { session?: { key: string; name: string }; audiences: string[] }>();

  function record(context: Context, act: Act, outcome: ActOutcome, reply?: string): Promise<void> {
    const { kind: action, name, options, isPublic } = act;
    return trail.record(`act/${context.cause}`, {
      ...{ action, name, options, outcome, reply: reply?.split("\n", 1)[0] },
      isPrivate: !isPublic || outcome === "refused",
      userId: context.member.id,
      place: context.place,
      audiences: [],
      ...begun.get(act),
    });
  }

  return {
    async beforeAct(context, act) {
      const { bot, place } = context;
      const key = bot.bindings.at(place.channelId)?.sessionKey;
      const bound = key ? await bot.sessions.records.find(key) : undefined;
      const session = bound && { key: bound.key, name: nameOf(bound) };
      begun.set(act, { session, audiences: audiencesFor(context) });
      await record(context, act, "unfinished");
    },

    afterAct(context, act, { outcome, reply }) {
      // A stranger must not be able to fill the trail.
      if (outcome === "form" || (outcome === "refused" && isStranger(context)))
        return trail.withdraw(`act/${context.cause}`);
      return record(context, act, outcome, reply);
    },
  };
}
