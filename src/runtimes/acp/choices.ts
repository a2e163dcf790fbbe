import { Refusal } from "../../base/errors.ts";
import { quote, unquote } from "../../base/text.ts";
import type { Choice } from "../../domain/coding-agent.ts";

const MOST_LISTED = 20;

function list(what: string, choices: Choice[]): string {
  const shown = choices.slice(0, MOST_LISTED).map(({ value }) => quote(value, 60));
  return `${shown.join(", ")}${choices.length > MOST_LISTED ? ` and ${choices.length - MOST_LISTED} more, which \`/acp ${what}\` lists` : ""}`;
}

/** The choice that `typed` names: by its value, its name, or a part that only one has. */
export function pick(agent: string, what: string, choices: Choice[], typed: string): Choice {
  if (choices.length === 0) throw new Refusal(`${agent} offers no choice of ${what}.`);
  const wanted = unquote(typed).toLowerCase();
  const exact =
    choices.find(({ value }) => value === typed) ??
    choices.find(({ value }) => value.toLowerCase() === wanted) ??
    choices.find(({ name }) => name.toLowerCase() === wanted);
  if (exact) return exact;
  const near = choices.filter(({ value, name }) => wanted && `${value}\n${name}`.toLowerCase().includes(wanted));
  if (near[0] && near.length === 1) return near[0];
  if (near.length > 1)
    throw new Refusal(`${quote(typed, 60)} fits more than one ${what} of ${agent}: ${list(what, near)}.`);
  throw new Refusal(`${agent} has no ${what} ${quote(typed, 60)}. It offers ${list(what, choices)}.`);
}
