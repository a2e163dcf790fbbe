import { SECOND } from "../../base/clock.ts";
import { uuidFrom } from "../../base/ids.ts";
import { oneLine } from "../../base/text.ts";
import { agentOf } from "../../config/agents.ts";
import type { Mention, SentFile, TaskMail } from "../../domain/mail.ts";
import type { Run, RunOrigin } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import { NO_USAGE } from "../../domain/usage.ts";
import type { Services } from "../../transport/services.ts";

export interface Job {
  title: string;
  text: string;
  files?: SentFile[];
  mention?: Mention;
  timeoutSeconds?: number;
  opensSession?: boolean;
  queuesUnder?: string;
}

export const runIdOf = (cause: string): string => uuidFrom("run", cause);
export const taskMailIdOf = (cause: string): string => `task/${runIdOf(cause)}`;

/** The mail that starts a run in `session`. */
export function taskMail({ settings, clock }: Services, session: Session, origin: RunOrigin, job: Job): TaskMail {
  const { cause, requester, payer, hops = 0, source = "subagent" } = origin;
  const id = runIdOf(cause);
  const timeoutSeconds = job.timeoutSeconds ?? agentOf(settings, session.agentId).subagents.runTimeoutSeconds;
  const run: Run = {
    id,
    sessionKey: session.key,
    worker: session.worker,
    source,
    runtime: session.acp ? "acp" : "subagent",
    notify: "done_only",
    requester,
    payer,
    hops,
    opensSession: job.opensSession ?? false,
    queuesUnder: job.queuesUnder,
    title: oneLine(job.title, 100),
    createdAt: clock.now(),
    timeoutMs: timeoutSeconds * SECOND,
    pausedMs: 0,
    usage: NO_USAGE,
  };
  const { text, files, mention } = job;
  return {
    id: taskMailIdOf(cause),
    sessionKey: session.key,
    kind: "task",
    text,
    files,
    mention,
    at: run.createdAt,
    payer,
    run,
    runId: id,
    hops,
  };
}
