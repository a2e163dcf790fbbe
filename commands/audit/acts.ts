import type { ActSteps } from "../../src/discord/interactions/acts.ts";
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
  return {
    async beforeAct(context, { kind: action, name, options, isPublic }) {
      const { bot, place, member, cause } = context;
      // Read now, as the act may unbind its thread.
      const key = bot.bindings.at(place.channelId)?.sessionKey;
      const bound = key ? await bot.sessions.records.find(key) : undefined;
      const session = bound && { key: bound.key, name: nameOf(bound) };
      const audiences = audiencesFor(context);
      const record = (outcome: ActOutcome, reply?: string): Promise<void> =>
        trail.record(`act/${cause}`, {
          ...{ action, name, options, outcome, reply: reply?.split("\n", 1)[0] },
          isPrivate: !isPublic || outcome === "refused",
          userId: member.id,
          place,
          audiences,
          session,
        });

      await record("unfinished");
      return ({ outcome, reply }) => {
        // A stranger must not be able to fill the trail.
        if (outcome === "form" || (outcome === "refused" && isStranger(context))) return trail.withdraw(`act/${cause}`);
        return record(outcome, reply);
      };
    },
  };
}
