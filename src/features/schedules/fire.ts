import { Refusal } from "../../base/errors.ts";
import type { TaskMail } from "../../domain/mail.ts";
import { scopeOf } from "../../domain/place.ts";
import type { Schedule } from "../../domain/schedule.ts";
import type { Session } from "../../domain/session.ts";
import type { Spawned } from "../../domain/spawn.ts";
import { taskMail } from "../../host/runs/task-mail.ts";
import type { FrontParts } from "../../sessions/parts.ts";
import { personSpawnRequest } from "../../sessions/spawn.ts";
import type { Services } from "../../transport/services.ts";

/** The schedule's channel is deleted, so nobody would see its runs or could remove it. */
export class PlaceGone extends Error {
  override readonly name = "PlaceGone";
}

/**
 * Starts the run of one firing: in its session if the schedule was made in a bound thread, else in a new one.
 * The same `cause` starts nothing twice.
 */
export async function fireSchedule(
  bot: FrontParts,
  schedule: Schedule,
  cause: string,
): Promise<Pick<Spawned, "runId">> {
  const { creator, place, task, sessionKey } = schedule;
  if (await bot.threads.isDeleted(scopeOf(place))) throw new PlaceGone();
  if (!(await bot.access.mayPromptNow(creator.id, place))) {
    throw new Refusal(
      `<@${creator.id}>, who made it, may no longer use this bot. Remove it with \`/schedule remove\`.`,
    );
  }
  if (sessionKey) {
    const session = await bot.sessions.records.get(sessionKey);
    const mail = scheduledTask(bot, session, schedule, cause);
    await bot.sessions.send(session, mail);
    return { runId: mail.runId };
  }
  const request = await personSpawnRequest(bot, { person: creator, place, cause }, { task });
  return bot.sessions.spawn({ ...request, source: "cron" });
}

/** The mail that starts one firing's run in a session that exists already. */
function scheduledTask(services: Services, session: Session, schedule: Schedule, cause: string): TaskMail {
  const { task, creator, place } = schedule;
  const requester = { kind: "person" as const, person: creator, place };
  const job = { title: task, text: `[Scheduled Task]\n${task}` };
  return taskMail(services, session, { cause, requester, payer: creator.id, source: "cron" }, job);
}
