import { Refusal } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { modelsOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { Person } from "../../domain/place.ts";
import { nameOf, type Session } from "../../domain/session.ts";
import type { Author } from "../../domain/ship.ts";
import { descriptionOf, type Task } from "../../domain/task.ts";

const SUBJECT_CHARS = 72;
const ENDS_WITH_TRAILERS = /\n\n(?:[\w-]+: [^\n]*\n)+$/;

/** What the form starts with: the message of a ship that did not land, else the agent's, else the first request. */
export function proposedMessage(session: Session, task: Task): string {
  const asked = task.request?.title ?? task.steps.find(({ turn }) => turn?.title)?.turn?.title ?? nameOf(session);
  return (
    task.commitMessage ??
    descriptionOf(task, task.tree)?.message ??
    oneLine(asked, SUBJECT_CHARS).replace(/^\p{Ll}+(?= )/u, capitalized)
  );
}

const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export function tidyMessage({ secrets }: Settings, typed: string): string {
  const lines = typed.split(/\r\n?|\n/).map((line) => line.replace(/[^\P{Cc}\t]/gu, "").trimEnd());
  return secrets.hide(lines.join("\n")).trim();
}

export function cleanMessage(settings: Settings, typed: string): string {
  const message = tidyMessage(settings, typed);
  if (!message) throw new Refusal("The commit message is empty. Say in a line what the change does.");
  return message;
}

/** A clean revert takes no turn. */
const isMadeByGit = ({ reverts, lastTurnAt }: Session): boolean => reverts !== undefined && lastTurnAt === undefined;

export function agentNameOf(settings: Settings, session: Session): string {
  const { acp, agentId } = session;
  const model = acp ? acp.model : modelsOf(settings, session)[0];
  return oneLine(`${acp?.harness ?? agentId}${model ? ` (${model})` : ""}`, 200);
}

/** Every agent that has worked on the change, the present one last. */
export function agentNamesOf(settings: Settings, session: Session, { handovers }: Task): string[] {
  if (isMadeByGit(session)) return ["none"];
  const present = agentNameOf(settings, session);
  return [...(handovers?.credits ?? []).filter((name) => name !== present), present];
}

/** Git reads trailers only from the last paragraph, so it joins those that were typed. */
export function withTrailer(settings: Settings, session: Session, task: Task, message: string): string {
  if (isMadeByGit(session)) return `${message}\n`;
  const gap = ENDS_WITH_TRAILERS.test(`${message}\n`) ? "\n" : "\n\n";
  const trailers = agentNamesOf(settings, session, task).map((name) => `Assisted-by: ${name}\n`);
  return `${message}${gap}${trailers.join("")}`;
}

export function authorOf({ config }: Settings, { id, name }: Person): Author {
  // Git refuses a name that is all punctuation.
  const usable = /[^\s.,:;<>"\\']/.test(name) ? oneLine(name, 100) : `Discord user ${id}`;
  return config.people[id] ?? { name: usable, email: `${id}@discord.noreply.invalid` };
}
