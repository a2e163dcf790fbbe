import { agentOf } from "../../config/agents.ts";
import type { WorkerServices } from "../../services.ts";
import { formatDuration } from "../../time/durations.ts";
import { within } from "../../time/waiting.ts";
import { sessionIdOf } from "../keys.ts";
import type { Mail } from "../mail.ts";
import type { Records } from "../records.ts";
import type { Outcome, Run } from "../run.ts";
import type { Session } from "../session.ts";
import { isSilent } from "../silence.ts";
import { formatUsage } from "../usage.ts";

export const announceIdOf = (runId: string): string => `announce/${runId}`;

export function statsOf(run: Run, { endedAt }: Outcome): string {
  return `${formatDuration(endedAt - (run.startedAt ?? endedAt))} · ${formatUsage(run.usage)}`;
}

/** Tells a run's requester how it ended. Doing so twice has the effect of once. */
export class Announcer {
  readonly #services: WorkerServices;
  readonly #records: Records;
  readonly #deliver: (mail: Mail) => Promise<void>;

  constructor(services: WorkerServices, records: Records, deliver: (mail: Mail) => Promise<void>) {
    this.#services = services;
    this.#records = records;
    this.#deliver = deliver;
  }

  async announce(run: Run, outcome: Outcome): Promise<void> {
    await this.#post(run, outcome);
    const { requester } = run;
    if (requester.kind !== "session" || outcome.quiet) return;

    const { settings, clock, log } = this.#services;
    const session = await this.#records.get(run.sessionKey);
    const mail: Mail = {
      id: announceIdOf(run.id),
      sessionKey: requester.key,
      kind: "announce",
      text: textForAgent(run, outcome, session),
      at: outcome.endedAt,
      payer: run.payer,
      place: requester.place,
      runId: requester.runId,
      hops: run.hops,
    };
    const { announceTimeoutMs } = agentOf(settings, session.agentId).subagents;
    const attempt = (): Promise<boolean> => this.#deliver(mail).then(() => true);
    while (!(await within(clock, announceTimeoutMs, attempt()))) {
      log.warn({ runId: run.id }, "An announce was not stored within announceTimeoutMs. Trying again.");
    }
  }

  async #post(run: Run, outcome: Outcome): Promise<void> {
    if (outcome.status === "success" && isSilent(outcome.result)) return;
    const asker = run.requester.kind === "person" ? run.requester : undefined;
    const place = outcome.shownIn ?? (await this.#records.threadOf(run.sessionKey)) ?? asker?.place;
    if (!place) return;
    const body = { run, outcome, withResult: !outcome.shownIn && !isSilent(outcome.result), ping: asker?.person.id };
    await this.#services.poster.post(announceIdOf(run.id), place, { kind: "announce", ...body });
  }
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
    "Nobody else has been told. Reply if whoever asked you needs this; to stay silent, reply exactly NO_REPLY.",
  ].join("\n");
}
