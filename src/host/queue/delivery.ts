import { MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import type { Mail } from "../../domain/mail.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { Inbox } from "./inbox.ts";

/** The two ways by which mail reaches an inbox. */
export class Delivery {
  readonly #services: WorkerServices;
  readonly #inbox: Inbox;

  constructor(services: WorkerServices, inbox: Inbox) {
    this.#services = services;
    this.#inbox = inbox;
  }

  /** From this worker, to a session on any. */
  async send(mail: Mail): Promise<void> {
    const { worker, mailbox, store } = this.#services;
    // Whoever asked for a run may have been deleted before it ends.
    const session = await (mail.kind === "announce"
      ? store.sessions.find(mail.sessionKey)
      : store.sessions.get(mail.sessionKey));
    if (!session) return;
    const home = session.worker;
    await (home === worker ? this.#inbox.accept(mail) : mailbox.send(home, mail));
  }

  /** From the mailbox. The sender has moved on, so a refusal goes to where the mail was written, once a minute. */
  async receive(mail: Mail): Promise<void> {
    const { poster, store } = this.#services;
    try {
      await this.#inbox.accept(mail);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const place = mail.place ?? mail.run?.requester.place;
      const id = `full/${place?.channelId}/${Math.floor(mail.at / MINUTE)}`;
      if (place) await poster.post(id, place, { kind: "notice", text: error.message });
      await store.mail.markHandled(mail.id);
    }
  }
}
