import { EventEmitter } from "node:events";
import { Refusal } from "../../base/errors.ts";
import { sequence } from "../../base/ids.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { count } from "../../base/text.ts";
import type { Mail, WaitingMail } from "../../domain/mail.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { OpenRuns } from "./open-runs.ts";

export const MAX_WAITING = 1000;

/** The mail of this worker's sessions, from its arrival until its turn has been settled. */
export class Inbox extends EventEmitter<{ mail: [WaitingMail]; finished: [sessionKey: string] }> {
  readonly #waiting = new Map<string, Map<string, WaitingMail>>();
  /** Mail whose message had the waiting reaction when the last process ended. */
  #inherited: WaitingMail[] = [];
  readonly #arrivals = new KeyedMutex();
  /** One entry for each deletion that is under way. */
  readonly #closed: string[] = [];
  #nextOrder = sequence();
  readonly #services: WorkerServices;
  readonly #runs: OpenRuns;

  constructor(services: WorkerServices, runs: OpenRuns) {
    super();
    this.#services = services;
    this.#runs = runs;
    this.setMaxListeners(0);
    // Turns go on before Discord is connected, when nobody hears that a reaction is to go.
    services.bus.subscribe("reconnected", () => {
      for (const mail of this.#inherited.splice(0)) if (!mail.flagged) this.#showWaiting(mail, false);
    });
  }

  async load(): Promise<void> {
    const { store, worker } = this.#services;
    const mails = (await store.mail.listWaiting()).filter((mail) => mail.worker === worker);
    this.#nextOrder = sequence(mails);
    this.#inherited = mails.filter(({ flagged }) => flagged);
    for (const mail of mails.sort((a, b) => a.order - b.order)) await this.#admit(mail);
  }

  sessionKeys(): string[] {
    return [...this.#waiting.keys()];
  }

  /** Oldest first. */
  of(sessionKey: string): WaitingMail[] {
    return [...(this.#waiting.get(sessionKey)?.values() ?? [])];
  }

  async knows({ id, sessionKey }: Pick<Mail, "id" | "sessionKey">): Promise<boolean> {
    return Boolean(this.#waiting.get(sessionKey)?.has(id) || (await this.#services.store.mail.isHandled(id)));
  }

  accept(mail: Mail): Promise<void> {
    const { store, worker } = this.#services;
    return this.#arrivals.run(mail.sessionKey, async () => {
      if (await this.knows(mail)) return;
      if (this.#closed.includes(mail.sessionKey) || !(await store.sessions.find(mail.sessionKey))) {
        if (mail.kind === "announce") return;
        throw new Refusal("That session has been deleted, so the message was not taken. Start a new one.");
      }
      const ahead = this.#waiting.get(mail.sessionKey)?.size ?? 0;
      if (ahead >= MAX_WAITING && mail.kind !== "announce") {
        throw new Refusal(
          `${count(MAX_WAITING, "message")} are waiting already, so new ones are not taken. Wait, or clear them with \`/stop\`.`,
        );
      }
      const waiting = { ...mail, worker, order: this.#nextOrder(), flagged: ahead > 0 };
      await store.mail.save(waiting);
      await this.#admit(waiting);
      if (waiting.flagged) this.#showWaiting(waiting, true);
      this.emit("mail", waiting);
    });
  }

  /** No new mail is taken for the session until `task` has settled. */
  async whileClosed(sessionKey: string, task: () => Promise<void>): Promise<void> {
    await this.#arrivals.run(sessionKey, async () => this.#closed.push(sessionKey));
    try {
      await task();
    } finally {
      this.#closed.splice(this.#closed.indexOf(sessionKey), 1);
    }
  }

  /** Changes the session's mail in place, so that a running turn sees it too. */
  update(sessionKey: string, change: (mail: WaitingMail) => Partial<WaitingMail> | undefined): Promise<void> {
    return this.#arrivals.run(sessionKey, async () => {
      for (const mail of this.of(sessionKey)) {
        const changed = change(mail);
        if (changed) await this.#services.store.mail.save(Object.assign(mail, changed));
      }
    });
  }

  /** Takes the reactions off messages whose turn has come. */
  unflag(mails: WaitingMail[]): void {
    for (const mail of mails) {
      if (mail.flagged) this.#showWaiting(mail, false);
      mail.flagged = false;
    }
  }

  /** All of it is one session's. The lock keeps `update` from storing it again. */
  finish(mails: WaitingMail[]): Promise<void> {
    return this.#arrivals.run(mails[0]?.sessionKey ?? "", () => this.#remove(mails));
  }

  async #remove(mails: WaitingMail[]): Promise<void> {
    const { store } = this.#services;
    // The first goes last: as long as it waits, a restart settles its turn again, and finishes the rest.
    const ids = mails.map(({ id }) => id).reverse();
    await store.mail.markHandled(...ids);
    await store.mail.remove(...ids);
    this.unflag(mails);
    for (const { id, sessionKey } of mails) {
      const waiting = this.#waiting.get(sessionKey);
      if (waiting?.delete(id) && waiting.size === 0) this.#waiting.delete(sessionKey);
    }
    if (mails[0]) this.emit("finished", mails[0].sessionKey);
  }

  async #admit(mail: WaitingMail): Promise<void> {
    if (mail.run) await this.#runs.open({ ...mail.run, worker: mail.worker });
    const waiting = this.#waiting.get(mail.sessionKey) ?? new Map<string, WaitingMail>();
    // A thread is bound, and can be written in, before its task is stored.
    const inOrder = mail.run?.opensSession ? new Map([[mail.id, mail], ...waiting]) : waiting.set(mail.id, mail);
    this.#waiting.set(mail.sessionKey, inOrder);
  }

  #showWaiting({ place, messageId }: WaitingMail, isWaiting: boolean): void {
    if (place && messageId) this.#services.bus.publish("waiting", { place, messageId, isWaiting });
  }
}
