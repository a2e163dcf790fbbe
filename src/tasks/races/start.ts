import { Refusal, ShuttingDown, Unreachable } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Entrant, Race } from "../../domain/race.ts";
import { taskIdOf } from "../../domain/task.ts";
import type { TaskHost } from "../context.ts";
import { discardEntrant, frontOf } from "./entrants.ts";

const OWN_FAULT = "Bobbin hit a fault of its own; its log has the details. Try again.";

/**
 * Spawns the entrants that are missing. The race is started once all have a thread, and called off if one cannot get
 * any. `isAwaited`: its command still waits, and gets the reason as its reply.
 */
export async function gather(host: TaskHost, race: Race, isAwaited: boolean): Promise<Race> {
  const { sessions, store, clock, log } = host;
  const callOff = (reason: string, isKnown = isAwaited): Race => ({ ...race, calledOff: { reason, isKnown } });
  if (race.stoppedBy) return callOff(`Stopped by ${quote(race.stoppedBy, 60)}.`, true);

  let { threadsOpenAt } = race;
  const entrants: Entrant[] = [];
  for (const entrant of race.entrants) {
    const { name, sessionKey, runId, request } = entrant;
    const isMissing = !(await sessions.find(sessionKey));
    if (isMissing && entrant.threadId) return callOff(`The session of ${quote(name, 60)} was deleted.`, true);
    try {
      if (request && isMissing) threadsOpenAt = (await frontOf(host).spawn(request)).threadOpensAt ?? threadsOpenAt;
    } catch (error) {
      if (error instanceof ShuttingDown || (error instanceof Unreachable && !isAwaited)) throw error;
      if (!(error instanceof Refusal)) log.error({ err: error, race: race.id }, "An entrant could not be spawned.");
      return callOff(error instanceof Refusal ? error.message : OWN_FAULT);
    }
    const outcome = (await store.runs.find(runId))?.outcome;
    if (outcome) return callOff(`${quote(name, 60)} ended first. ${outcome.reason ?? ""}`.trim(), outcome.stopped);
    entrants.push({ ...entrant, threadId: entrant.threadId ?? (await sessions.threadOf(sessionKey))?.channelId });
  }
  if (entrants.some(({ threadId }) => !threadId)) {
    for (const { sessionKey } of entrants)
      await tellEntrant(
        host,
        sessionKey,
        `race/${race.id}/waiting`,
        "The race starts once every entrant has a thread.",
      );
    return { ...race, entrants, threadsOpenAt };
  }
  return { ...race, entrants: entrants.map(({ request: _, ...entrant }) => entrant), startedAt: clock.now() };
}

/** Takes away the entrants of a race that was called off. None of them has worked. */
export async function disband(host: TaskHost, race: Race, reason: string): Promise<void> {
  const { sessions, store } = host;
  for (const { key, worktree } of await sessions.findAll(race.entrants.map(({ sessionKey }) => sessionKey))) {
    await tellEntrant(host, key, `race/${race.id}/off`, `The race did not start. ${reason}`);
    await discardEntrant(host, race, key, race.by);
    if (worktree) await store.taskResults.remove(taskIdOf(worktree));
  }
}

async function tellEntrant({ sessions, poster }: TaskHost, key: string, cause: string, text: string): Promise<void> {
  const thread = await sessions.threadOf(key);
  if (thread) await poster.post(`${cause}/${thread.channelId}`, thread, { kind: "notice", text });
}
