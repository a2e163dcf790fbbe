import type { StandingRule } from "../../domain/command-approval.ts";
import type { RuleOffer } from "../../domain/question.ts";
import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** The commands and hosts that somebody chose to always allow. */
export interface RulesRepository {
  list(): Promise<StandingRule[]>;
  find(id: string): Promise<StandingRule | undefined>;
  save(rule: StandingRule): Promise<void>;
  remove(id: string): Promise<void>;
  findOffer(id: string): Promise<RuleOffer | undefined>;
  saveOffer(id: string, offer: RuleOffer): Promise<void>;
}

export function rulesRepository({ rules, ruleOffers }: Tables): RulesRepository {
  return {
    list: () => rules.values(),
    find: (id) => rules.get(id),
    save: (rule) => rules.set(rule.id, rule),
    remove: (id) => rules.delete(id),
    findOffer: (id) => ruleOffers.get(id),
    saveOffer: (id, offer) => ruleOffers.set(id, offer, REPLAY_WINDOW),
  };
}
