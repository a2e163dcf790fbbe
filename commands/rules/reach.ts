import type { Context } from "../../src/discord/interactions/command.ts";
import { audiencesAt } from "../../src/domain/audience.ts";
import type { StandingRule } from "../../src/domain/command-approval.ts";
import { ruleAppliesTo, ruleFolderOf } from "../../src/host/rules/folder.ts";
import { sessionHere } from "../../src/sessions/reach.ts";

/** What people see and type of a rule's id. */
export const shortIdOf = ({ id }: StandingRule): string => id.slice(0, 8);

/** Newest first: those made in a session within reach, and those that apply to the session here. */
export async function reachableRules(context: Context): Promise<StandingRule[]> {
  const { bot, place, member } = context;
  const audiences = audiencesAt(place, member.id, bot.bindings.at(place.channelId)?.sessionKey);
  const here = await sessionHere(context);
  const folder = await ruleFolderOf(bot.settings, here);
  return (await bot.store.rules.list())
    .filter(
      (rule) => ruleAppliesTo(rule, here, folder) || rule.audiences.some((audience) => audiences.includes(audience)),
    )
    .sort((a, b) => b.at - a.at);
}
