// A grant is "Allow for this session". It covers one tool, or one host for `web_fetch`, until the session is reset.
import type { Session } from "../domain/session.ts";

export function isGranted({ grantedTools = [] }: Session, tool: string): boolean {
  return grantedTools.includes(tool);
}

/** The change to a session that grants it the tool. */
export function grant({ grantedTools = [] }: Session, tool: string): Partial<Session> {
  return { grantedTools: [...new Set([...grantedTools, tool])] };
}
