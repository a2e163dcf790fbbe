import { AwaitsAnswer } from "../base/errors.ts";
import { idFrom } from "../base/ids.ts";
import type { Card } from "./card.ts";
import type { Person } from "./place.ts";

/** An owner's permission to work without the sandbox. It lapses once the sandbox is seen to start. */
export interface UnconfinedChoice {
  /** From `scopeIdOf`. */
  scopeId: string;
  by: Person;
  at: number;
}

/** A project by its name, or a workspace by its path. */
export type Scope = { project: string } | { workspace: string };

/** Short enough for a button to carry. */
export function scopeIdOf(scope: Scope): string {
  return "project" in scope ? `project/${scope.project}` : `workspace/${idFrom(scope.workspace)}`;
}

/** The prefix of the Run unconfined button. */
export const RUN_UNCONFINED = "run-unconfined";

export const UNCONFINED_MEANS =
  "commands ask first unless the config allows them, and agents, set-up and checks have the bot's rights";

export const offerKeyOf = (scopeId: string): string => `unconfined/${scopeId}`;

export const UNCONFINED_ADVICE = "Until then, the bot's owner can tap Run unconfined where work is refused.";

/** `problem` is the cause with its fix. */
export function unconfinedOffer(scope: Scope, problem: string): Card {
  const scopeId = scopeIdOf(scope);
  return {
    key: offerKeyOf(scopeId),
    text: `⚠️ **The sandbox cannot start.** ${problem}\nThe bot's owner may instead tap **Run unconfined**: ${UNCONFINED_MEANS}.`,
    buttons: [{ label: "Run unconfined", action: [RUN_UNCONFINED, scopeId], style: "danger" }],
  };
}

export const refusalUntilAnswered = ({ key }: Card): AwaitsAnswer =>
  new AwaitsAnswer("Nothing was started, as the sandbox cannot start. Mend that, and ask again.", key);
