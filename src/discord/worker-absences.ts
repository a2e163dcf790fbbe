import { SECOND } from "../base/clock.ts";
import { inBackground } from "../base/log.ts";
import { quote } from "../base/text.ts";
import type { Place } from "../domain/place.ts";
import type { SessionsRepository } from "../store/repositories/sessions.ts";
import type { Services } from "../transport/services.ts";

/** A frozen worker passes for running until its heartbeat is missed, and mail sent meanwhile is not in its inbox. */
const UNNOTICED_FOR = 20 * SECOND;

/** Tells a thread, once for each absence, that the worker it waits for is away. */
export class WorkerAbsences {
  /** By channel, oldest first. */
  readonly #recentMail = new Map<string, { worker: string; place: Place; at: number }>();
  /** How often each worker has been seen back without a restart, as after a freeze. */
  readonly #returns = new Map<string, number>();
  readonly #away = new Set<string>();
  readonly #services: Services;
  readonly #records: SessionsRepository;

  constructor(services: Services, records: SessionsRepository) {
    this.#services = services;
    this.#records = records;
    services.bus.subscribe("workerLeft", ({ worker }) => {
      inBackground(services.log, "telling of an absent worker", this.#tellBusyThreads(worker));
    });
  }

  async noteMail(worker: string, place: Place): Promise<void> {
    if (!(await this.#services.liveWorkers()).includes(worker)) return this.#tell(worker, place);
    if (this.#away.delete(worker)) this.#returns.set(worker, (this.#returns.get(worker) ?? 0) + 1);
    this.#forgetOldMail();
    this.#recentMail.delete(place.channelId);
    this.#recentMail.set(place.channelId, { worker, place, at: this.#services.clock.monotonic() });
  }

  #forgetOldMail(): void {
    for (const [channelId, { at }] of this.#recentMail) {
      if (this.#services.clock.monotonic() - at < UNNOTICED_FOR) return;
      this.#recentMail.delete(channelId);
    }
  }

  async #tellBusyThreads(worker: string): Promise<void> {
    this.#forgetOldMail();
    for (const recent of [...this.#recentMail.values()])
      if (recent.worker === worker) await this.#tell(worker, recent.place);
    const mails = (await this.#services.store.mail.listWaiting()).filter((mail) => mail.worker === worker);
    for (const [key, written] of new Map(mails.map(({ sessionKey, place }) => [sessionKey, place]))) {
      const place = (await this.#records.threadOf(key)) ?? written;
      if (place) await this.#tell(worker, place);
    }
  }

  async #tell(worker: string, place: Place): Promise<void> {
    const { store, poster } = this.#services;
    this.#away.add(worker);
    const absence = `${await store.workers.lastStartOf(worker)}/${this.#returns.get(worker) ?? 0}`;
    const text = `The worker ${quote(worker)}, which runs this session, is away. Messages wait until it is started again.`;
    await poster.post(`away/${worker}/${absence}/${place.channelId}`, place, { kind: "notice", text });
  }
}
