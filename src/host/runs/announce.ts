import { formatDuration } from "../../base/durations.ts";
import { within } from "../../base/waiting.ts";
import { agentOf } from "../../config/agents.ts";
import type { Mail } from "../../domain/mail.ts";
import type { Outcome, Run } from "../../domain/run.ts";
import { ancestorsInReach, placeToSpeak, type Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { isSilent } from "../../domain/silence.ts";
import { addUsage, formatUsage } from "../../domain/usage.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { Delivery } from "../queue/delivery.ts";

export const announceIdOf = (runId: string): string => `announce/${runId}`;

export function statsOf(run: Run, { endedAt }: Outcome): string {
  return `${formatDuration(endedAt - (run.startedAt ?? endedAt))} · ${formatUsage(addUsage(run.usage, run.parkedUsage))}`;
}

/** Tells how a run ended. Doing so twice has the effect of once. */
export class Announcer {
  readonly #services: WorkerServices;
  readonly #delivery: Delivery;

  constructor(services: WorkerServices, delivery: Delivery) {
    this.#services = services;
    this.#delivery = delivery;
  }

  /** Where the requester is an agent, the announce is mail. */
  async tellRequester(run: Run, outcome: Outcome): Promise<void> {
    const { requester } = run;
    if (requester.kind !== "session" || outcome.quiet) return;

    const { settings, store, clock, log } = this.#services;
    const session = await store.sessions.get(run.sessionKey);
    const mail: Mail = {
      id: announceIdOf(run.id),
      sessionKey: requester.key,
      kind: "announce",
      text: textForAgent(run, maySeeResult(requester.key, session) ? outcome : withheld(outcome), session),
      at: outcome.endedAt,
      payer: run.payer,
      place: requester.place,
      runId: requester.runId,
      hops: run.hops,
    };
    const { announceTimeoutMs } = agentOf(settings, session.agentId).subagents;
    const attempt = (): Promise<boolean> => this.#delivery.send(mail).then(() => true);
    while (!(await within(clock, announceTimeoutMs, attempt()))) {
      log.warn({ runId: run.id }, "An announce was not stored within announceTimeoutMs. Trying again.");
    }
  }

  /** Shows it in the session's thread, else where a person asked for it. */
  async post(run: Run, outcome: Outcome): Promise<void> {
    if (run.notify === "none" || outcome.hasCard || (outcome.status === "success" && isSilent(outcome.result))) return;
    const { store, poster } = this.#services;
    const asker = run.requester.kind === "person" ? run.requester : undefined;
    const session = await store.sessions.find(run.sessionKey);
    const askedIn = asker && session ? placeToSpeak(session, asker.place) : asker?.place;
    const place = outcome.shownIn ?? (await store.sessions.threadOf(run.sessionKey)) ?? askedIn;
    if (!place) return;
    const ping = run.notify === "silent" ? undefined : asker?.person.id;
    const body = { run, outcome, withResult: !outcome.shownIn && !isSilent(outcome.result), ping };
    await poster.post(announceIdOf(run.id), place, { kind: "announce", ...body });
  }
}

/** After a move to a private thread, a public ancestor is only told that the run has ended. */
function maySeeResult(key: string, session: Session): boolean {
  return !session.lineage.includes(key) || ancestorsInReach(session).includes(key);
}

function withheld({ status, endedAt }: Outcome): Outcome {
  return { status, endedAt, result: "(it was moved to a private thread, where its result stays)" };
}

function textForAgent(run: Run, outcome: Outcome, session: Session): string {
  const silent = isSilent(outcome.result);
  return [
    "[Announce]",
    `Source: ${run.source}`,
    `Session: ${session.key} (id ${sessionIdOf(session.key)})`,
    `Task: ${run.title}`,
    `Status: ${outcome.status}${outcome.reason ? ` (${outcome.reason})` : ""}`,
    `Result:\n${silent ? "(it chose to report nothing)" : outcome.result || "(none)"}`,
    `Stats: ${statsOf(run, outcome)} · transcript: sessions_history with this session key`,
    adviceOn(run, outcome),
  ].join("\n");
}

/** Whether the agent should reply or stay silent. */
function adviceOn({ requester }: Run, { shownIn }: Outcome): string {
  if (requester.kind === "session" && requester.runId !== undefined) {
    return "If others are still at work for you, call sessions_yield. Otherwise give your whole result now: only your last reply is passed on.";
  }
  const audience = shownIn ? `People can read this in <#${shownIn.channelId}>.` : "Nobody else has been told.";
  return `${audience} Reply if whoever asked you needs this; to stay silent, reply exactly NO_REPLY.`;
}
