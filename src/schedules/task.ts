import type { Services } from "../services.ts";
import { type TaskMail, taskMail } from "../sessions/runs/task-mail.ts";
import type { Session } from "../sessions/session.ts";
import type { Schedule } from "./schedule.ts";

/** The mail that starts one firing's run in a session that exists already. */
export function scheduledTask(services: Services, session: Session, schedule: Schedule, cause: string): TaskMail {
  const { task, creator, place } = schedule;
  const requester = { kind: "person" as const, person: creator, place };
  const job = { title: task, text: `[Scheduled Task]\n${task}` };
  return taskMail(services, session, { cause, requester, payer: creator.id, source: "cron" }, job);
}
