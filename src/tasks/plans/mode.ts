import { PLAN_MODE } from "../../domain/coding-agent.ts";
import type { Planning, Session } from "../../domain/session.ts";

const PLAN_FIRST =
  "[Plan first: no file can change until a person approves your plan. Read what you need, and ask if a wrong guess would be costly. Then answer with the whole plan in Markdown: what changes where, and how you will test it. If they reply, answer with the whole revised plan]";
const ONLY_READ =
  "[No file can change until a person approves the plan of the agent that you work for. Until then, read and report]";

const otherNotes = ({ notes = [] }: Session): string[] =>
  notes.filter((note) => note !== PLAN_FIRST && note !== ONLY_READ);

/** The change that puts a session in the mode, and tells its agent so with its next message. */
export function withPlanning(session: Session, { isInherited }: Planning): Partial<Session> {
  return { planning: { isInherited }, notes: [...otherNotes(session), isInherited ? ONLY_READ : PLAN_FIRST] };
}

/** The change that lets it write again. A coding agent leaves its own plan mode too. */
export function withoutPlanning(session: Session): Partial<Session> {
  const { planning, acp } = session;
  if (!planning) return {};
  const notes = otherNotes(session);
  return {
    planning: undefined,
    notes: notes.length > 0 ? notes : undefined,
    acp: acp && { ...acp, hasPlanned: true, mode: acp.mode === PLAN_MODE ? undefined : acp.mode },
  };
}
