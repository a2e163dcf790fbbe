import { ACTIONS, type ActionRule, ROLES, type Role } from "../src/domain/actions.ts";
import { anyOf } from "../src/domain/rights.ts";

const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
const wordsFor = (roles: readonly Role[]): string => capitalized(anyOf(roles.map((role) => ROLES[role])));

/** One row for all the actions that have the same rule. */
export function rightsRows(): string[][] {
  const rules: ActionRule[] = Object.values(ACTIONS);
  const deeds = new Map<string, string[]>();
  for (const { deed, who, exempt = [] } of rules) {
    const key = `${wordsFor(who)}|${wordsFor(exempt)}`;
    deeds.set(key, [...(deeds.get(key) ?? []), deed]);
  }
  return [...deeds]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([key, list]) => {
      const [who = "", exempt = ""] = key.split("|");
      return [who, capitalized(list.join("; ")), exempt];
    });
}
