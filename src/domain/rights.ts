import {
  ACTIONS,
  type ActionName,
  type ActionRule,
  PERSONAL_ROLES,
  type PersonalRole,
  ROLES,
  type Role,
} from "./actions.ts";
import type { StandingRule } from "./command-approval.ts";
import type { Race } from "./race.ts";
import type { Schedule } from "./schedule.ts";
import type { Session } from "./session.ts";

export type Owned = Session | Schedule | Race | Pick<StandingRule, "by">;

/** An action on one thing, with the ids of the people whom that thing concerns. */
export interface Need extends Partial<Record<PersonalRole, string>> {
  action: ActionName;
}

/** A person's roles in one place. */
export interface Standing {
  userId: string;
  isInDm: boolean;
  roles: Record<Exclude<Role, PersonalRole>, boolean>;
}

/** Whoever started it, until a transfer. A channel's own session has no owner: its first speaker only came first. */
export function ownerOf(thing: Owned): string | undefined {
  if ("creator" in thing) return thing.creator.id;
  if ("by" in thing) return thing.by.id;
  return ((thing.depth > 0 || !thing.origin.guildId) && thing.startedBy) || undefined;
}

export const need = (action: ActionName, thing?: Owned): Need => ({ action, owner: thing && ownerOf(thing) });

const ruleOf = (action: ActionName): ActionRule => ACTIONS[action];
const isPersonal = (role: Role): role is PersonalRole => PERSONAL_ROLES.some((each) => each === role);

function holds({ userId, isInDm, roles }: Standing, role: Role, about: Need): boolean {
  if (!isPersonal(role)) return roles[role];
  // A damaged record names no owner, and in a DM there is nobody else whose it could be.
  return about[role] === userId || (role === "owner" && isInDm && !about.owner);
}

/** Somebody who is not admitted learns nothing, not even whose a thing is. */
export function isAdmitted(standing: Standing, action: ActionName): boolean {
  return standing.roles.member || (ruleOf(action).exempt ?? []).some((role) => holds(standing, role, { action }));
}

export function isAllowed(standing: Standing, about: Need): boolean {
  return isAdmitted(standing, about.action) && ruleOf(about.action).who.some((role) => holds(standing, role, about));
}

/** Whether it is allowed on something, such as a thing of their own. */
export function couldBeAllowed(standing: Standing, action: ActionName): boolean {
  const { userId } = standing;
  return isAllowed(standing, { action, owner: userId, author: userId, recipient: userId });
}

export const anyOf = (names: string[]): string =>
  names.length > 1 ? `${names.slice(0, -1).join(", ")} or ${names.at(-1)}` : names.join("");

/** Why it is refused to somebody who is admitted. `approvers` are mentions of some of them. */
export function refusalOf(about: Need, approvers: string[]): string {
  const { who, deed } = ruleOf(about.action);
  const names = who.flatMap((role) => {
    if (isPersonal(role)) return about[role] ? `<@${about[role]}>` : [];
    return role === "named-approver" && approvers.length === 0 ? [] : ROLES[role];
  });
  return [
    `Only ${anyOf([...new Set(names)])} may ${deed}.`,
    ...(who.includes("owner") && !about.owner ? ["Nobody owns this one."] : []),
    ...(who.includes("approver") && approvers.length > 0 ? [`Ask ${anyOf(approvers)}.`] : []),
  ].join(" ");
}
