import type { StandingRule } from "../../domain/command-approval.ts";
import type { Tables } from "../tables.ts";

/** The commands that somebody chose to always allow. */
export interface RulesRepository {
  list(): Promise<StandingRule[]>;
  find(id: string): Promise<StandingRule | undefined>;
  save(rule: StandingRule): Promise<void>;
  remove(id: string): Promise<void>;
}

export function rulesRepository({ rules }: Tables): RulesRepository {
  return {
    list: () => rules.values(),
    find: (id) => rules.get(id),
    save: (rule) => rules.set(rule.id, rule),
    remove: (id) => rules.delete(id),
  };
}
