import { agentOf } from "../../config/agents.ts";
import { uuidFrom } from "../../ids.ts";
import type { Services } from "../../services.ts";
import { oneLine } from "../../text.ts";
import { SECOND } from "../../time/clock.ts";
import type { Mail, SentFile } from "../mail.ts";
import type { Requester, Run } from "../run.ts";
import type { Session } from "../session.ts";
import { NO_USAGE } from "../usage.ts";

/** Who asks for a job, and on what occasion. */
export interface Occasion {
  /** Ids follow from it: an interaction, a tool call or a schedule's firing. */
  cause: string;
  requester: Requester;
  payer: string;
  hops?: number;
  source?: Run["source"];
}

export interface Job {
  title: string;
  text: string;
  files?: SentFile[];
  timeoutSeconds?: number;
  opensSession?: boolean;
}

export type TaskMail = Mail & { run: Run };

/** The mail that starts a run in `session`. */
export function taskMail({ settings, clock }: Services, session: Session, occasion: Occasion, job: Job): TaskMail {
  const { cause, requester, payer, hops = 0, source = "subagent" } = occasion;
  const id = uuidFrom("run", cause);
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
    title: oneLine(job.title, 100),
    createdAt: clock.now(),
    timeoutMs: timeoutSeconds * SECOND,
    pausedMs: 0,
    usage: NO_USAGE,
  };
  const { text, files } = job;
  return {
    id: `task/${id}`,
    sessionKey: session.key,
    kind: "task",
    text,
    files,
    at: run.createdAt,
    payer,
    run,
    runId: id,
    hops,
  };
}
