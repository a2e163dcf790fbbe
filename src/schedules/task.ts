import type { TaskMail } from "../domain/mail.ts";
import type { Schedule } from "../domain/schedule.ts";
import type { Session } from "../domain/session.ts";
import { taskMail } from "../host/runs/task-mail.ts";
import type { Services } from "../transport/services.ts";

/** The mail that starts one firing's run in a session that exists already. */
export function scheduledTask(services: Services, session: Session, schedule: Schedule, cause: string): TaskMail {
  const { task, creator, place } = schedule;
  const requester = { kind: "person" as const, person: creator, place };
  const job = { title: task, text: `[Scheduled Task]\n${task}` };
  return taskMail(services, session, { cause, requester, payer: creator.id, source: "cron" }, job);
}
