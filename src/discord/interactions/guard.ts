import { Refusal } from "../../base/errors.ts";
import { type Does, namesIn } from "../../domain/actions.ts";
import { couldBeAllowed, isAdmitted, isAllowed, type Need, need, type Owned, refusalOf } from "../../domain/rights.ts";
import { mentionOf, notAllowed } from "../access.ts";
import type { Context, Guard } from "./command.ts";

const APPROVERS_NAMED = 3;

/** Checks a right without refusing, such as to decide which buttons to show. */
export function may({ bot, member, place }: Context, about: Need): boolean {
  return isAllowed(bot.access.standingOf(member, place), about);
}

function refusal({ bot, member, place }: Context, about: Need): Refusal {
  if (!isAdmitted(bot.access.standingOf(member, place), about.action)) return new Refusal(notAllowed(member.id));
  const approvers = bot.access.approvers.slice(0, APPROVERS_NAMED).map((id) => mentionOf(bot, id));
  return new Refusal(refusalOf(about, approvers));
}

/** Refuses a stranger, before anything is read or audited. */
export function requireAdmitted({ bot, member, place }: Context, does: Does): void {
  const standing = bot.access.standingOf(member, place);
  if (!namesIn(does).some((action) => isAdmitted(standing, action))) throw new Refusal(notAllowed(member.id));
}

/** Refuses a person who lacks this right whatever the subject is. */
export function requireEligible(context: Context, does: Does): void {
  const standing = context.bot.access.standingOf(context.member, context.place);
  const rows = namesIn(does);
  if (!rows.some((action) => couldBeAllowed(standing, action))) throw refusal(context, { action: rows[0] });
}

/** Returns the subject, or refuses. Whoever is eligible to change a setting may see it, which is `onlyShows`. */
export async function authorize<Input>(
  context: Context,
  guard: Guard<Input>,
  input: Input,
  onlyShows = false,
): Promise<Owned | undefined> {
  requireEligible(context, guard.does);
  const subject = await guard.subject?.(context, input);
  if (onlyShows) return subject;
  const needs = (await guard.needs?.(context, subject, input)) ?? [need(namesIn(guard.does)[0], subject)];
  const unmet = needs.find((about) => !may(context, about));
  if (unmet) throw refusal(context, unmet);
  return subject;
}
