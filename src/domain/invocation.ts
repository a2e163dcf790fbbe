import type { Mail } from "./mail.ts";

/** Of a skill, or of a coding agent's command. It has no slash, so a path is never one. */
export const COMMAND_NAME = /^[\p{L}\p{N}$][\p{L}\p{N}_.:-]{0,63}$/u;

/** The `name`, in lower case, of a person's message that starts with `/name`. The session may have no such command. */
export function invokedBy({ kind, author, text }: Mail): string | undefined {
  const name = kind === "message" && author ? /^\s*\/(\S+)/.exec(text)?.[1] : undefined;
  return name && COMMAND_NAME.test(name) ? name.toLowerCase() : undefined;
}

/** A command must open its prompt, and all that follows is its input. */
export function needsOwnTurn(mail: Mail): boolean {
  return mail.verbatim === true || invokedBy(mail) !== undefined;
}
