import { inBackground } from "../log.ts";
import type { Services } from "../services.ts";
import type { Place } from "../sessions/place.ts";
import type { Records } from "../sessions/records.ts";
import { quote } from "../text.ts";

/** Tells a thread, once for each absence, that the worker it waits for is away. */
export class Absences {
  readonly #services: Services;
  readonly #records: Records;

  constructor(services: Services, records: Records) {
    this.#services = services;
    this.#records = records;
    services.bus.subscribe("workerLeft", ({ worker }) => {
      inBackground(services.log, "telling of an absent worker", this.#tellBusyThreads(worker));
    });
  }

  async noteMail(worker: string, place: Place): Promise<void> {
    if (!(await this.#services.liveWorkers()).includes(worker)) await this.#tell(worker, place);
  }

  async #tellBusyThreads(worker: string): Promise<void> {
    const mails = (await this.#services.store.mail.all())
      .map(([, mail]) => mail)
      .filter((mail) => mail.worker === worker);
    for (const [key, written] of new Map(mails.map(({ sessionKey, place }) => [sessionKey, place]))) {
      const place = (await this.#records.threadOf(key)) ?? written;
      if (place) await this.#tell(worker, place);
    }
  }

  async #tell(worker: string, place: Place): Promise<void> {
    const { store, poster } = this.#services;
    const lastStart = await store.workers.get(worker);
    const text = `The worker ${quote(worker)}, which runs this session, is away. Messages wait until it is started again.`;
    await poster.post(`away/${worker}/${lastStart}/${place.channelId}`, place, { kind: "notice", text });
  }
}
