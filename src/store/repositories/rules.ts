import type { RuleOffer } from "../../domain/question.ts";
import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";
import { byId } from "./by-id.ts";

/** The commands and hosts that somebody chose to always allow. */
export function rulesRepository({ rules, ruleOffers }: Tables) {
  return {
    ...byId(rules),
    findOffer: (id: string): Promise<RuleOffer | undefined> => ruleOffers.get(id),
    saveOffer: (id: string, offer: RuleOffer): Promise<void> => ruleOffers.set(id, offer, REPLAY_WINDOW),
  };
}
