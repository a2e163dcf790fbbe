import { readDuration } from "../src/base/durations.ts";
import type { Context, Option, Suggest, Suggestion } from "../src/discord/interactions/command.ts";
import { stateOf } from "../src/domain/activity.ts";
import { nameOf, type Session } from "../src/domain/session.ts";
import { sessionIdOf } from "../src/domain/session-keys.ts";
import { olderSessionsNamed, reachableSessions, resolveTarget } from "../src/sessions/reach.ts";

export const suggestions = (values: string[]): Suggestion[] =>
  [...new Set(values)].map((value) => ({ name: value, value }));

export const suggestSessions: Suggest = async (context, typed) => {
  const { sessions, bindings } = context.bot;
  const [found, activity] = await Promise.all([reachableSessions(context), sessions.activity()]);
  const suggest = (session: Session, mark: string): Suggestion => ({
    name: `${mark} ${nameOf(session)} · ${stateOf(session, activity.get(session.key), bindings.of(session.key) !== undefined)}`,
    value: sessionIdOf(session.key),
  });
  const older = await olderSessionsNamed(context, typed, found);
  return [
    ...found.map((session, index) => suggest(session, `${index + 1}.`)),
    ...older.map((session) => suggest(session, "Older:")),
  ];
};

export function suggestDurations(...words: string[]): Suggest {
  return async (_, typed) => {
    const text = typed.trim();
    const completions = /^\d+(\.\d+)?$/.test(text) ? ["m", "h", "d", "s"].map((unit) => `${text}${unit}`) : [];
    return suggestions([
      ...(readDuration(text) ? [text] : []),
      ...completions,
      "30m",
      "1h",
      "8h",
      "24h",
      "7d",
      ...words,
    ]);
  };
}

async function offered({ bot }: Context, what: "models" | "harnesses"): Promise<Suggestion[]> {
  return suggestions((await bot.sessions.offers()).flatMap(([, offer]) => offer[what]));
}

export const suggestModels: Suggest = (context) => offered(context, "models");
export const suggestHarnesses: Suggest = (context) => offered(context, "harnesses");

export const target = {
  type: "string",
  description: "A number from /subagents list, a name, or last. In a bound thread: that session",
  suggest: suggestSessions,
} as const satisfies Option;

export const harness = {
  type: "string",
  description: "The coding agent",
  suggest: suggestHarnesses,
} as const satisfies Option;

/** What both spawn commands take. */
export const spawnOptions = {
  label: { type: "string", description: "A name for the thread and the session" },
  thread: { type: "boolean", description: "Open a thread for it (default). False: one run that reports here" },
  mode: {
    type: "string",
    description: "session stays for follow-ups; run ends after the task",
    choices: ["session", "run"],
  },
  worktree: { type: "boolean", description: "Give it a git worktree and a branch of its own" },
  after: {
    type: "string",
    description: "A task to wait for, and to start on top of: its number, its name, or last",
    suggest: suggestSessions,
  },
} as const satisfies Record<string, Option>;

/** The key of the session that `after` names. */
export async function sessionKeyFor(context: Context, after: string | undefined): Promise<string | undefined> {
  return after === undefined ? undefined : (await resolveTarget(context, after)).key;
}
