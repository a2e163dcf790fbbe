import { needsOwnTurn } from "../../domain/invocation.ts";
import type { WaitingMail } from "../../domain/mail.ts";
import { isPrivatePlace, type Place } from "../../domain/place.ts";
import type { QueueMode } from "../../domain/session.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";
import { mayShareTurn } from "../queue/batch.ts";

interface Setting extends Pick<HostContext, "inbox" | "sessions"> {
  steps: Steps;
  sessionKey: string;
  payer: string;
  runId: string | undefined;
  place: Place | undefined;
  /** The turn's mail. What is steered in joins it. */
  mails: WaitingMail[];
  /** Aborts when the turn has ended. */
  over: AbortSignal;
}

/** Finds the mail that arrives during a turn and belongs in it. */
export class Steering {
  readonly #setting: Setting;
  #offers: Promise<unknown> = Promise.resolve();

  constructor(setting: Setting) {
    this.#setting = setting;
  }

  /** Returns whether there was such mail and `take` took it. One offer is made at a time. */
  offer(take: (mails: WaitingMail[]) => Promise<boolean>): Promise<boolean> {
    const { inbox, sessions, steps, sessionKey, payer, mails, over } = this.#setting;
    const offered = this.#offers.then(async () => {
      const waiting = inbox.of(sessionKey).filter((mail) => !mails.includes(mail));
      if (waiting.length === 0 || over.aborted) return false;
      const { queueMode } = await sessions.get(sessionKey);
      const refused = await steps.refusedPayers();
      const joining = waiting.filter(
        (mail) => this.#joins(mail, queueMode) && mayShareTurn(payer, mail.payer, refused),
      );
      if (joining.length === 0 || !(await take(joining))) return false;
      mails.push(...joining);
      return true;
    });
    this.#offers = Promise.allSettled([offered]);
    return offered;
  }

  onMail(listener: () => void): void {
    const { inbox, sessionKey, over } = this.#setting;
    const onMail = (mail: WaitingMail): void => {
      if (mail.sessionKey === sessionKey) listener();
    };
    inbox.on("mail", onMail);
    over.addEventListener("abort", () => inbox.off("mail", onMail));
  }

  async settled(): Promise<void> {
    await this.#offers;
  }

  #joins(mail: WaitingMail, queueMode: QueueMode | undefined): boolean {
    const { runId, place } = this.#setting;
    // A run stays open for its mail, and only a turn of its own can end it.
    if (mail.runId !== undefined && mail.runId !== runId) return false;
    // A turn that began before a move into a private thread still speaks in public.
    if (mail.kind === "message" && mail.place?.isPrivate && place && !isPrivatePlace(place)) return false;
    if (mail.steer) return true;
    const isWrittenHere = mail.kind === "message" && mail.place?.channelId === place?.channelId;
    return queueMode === "steer" && isWrittenHere && !needsOwnTurn(mail);
  }
}
