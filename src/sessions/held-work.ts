import { type Clock, DAY } from "../base/clock.ts";
import { AwaitsAnswer, Refusal } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { Person, Place } from "../domain/place.ts";
import type { Poster } from "../transport/poster.ts";

const MOST_HELD = 50;

interface Front {
  poster: Poster;
  access: { mayPromptNow(userId: string, place: Place): Promise<boolean> };
}

interface HeldRequest {
  member: Person;
  place: Place;
  cause: string;
  /** What was asked for. Asking for it again replaces the earlier request. */
  subject: string;
}

interface Held extends HeldRequest {
  cardKey: string;
  until: number;
  start(): Promise<unknown>;
}

/** What people asked for, and only an unanswered card stands in the way of. It waits a day, or until a restart. */
export class HeldWork {
  readonly #held = new Map<string, Held>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Runs `start`, and keeps it for `release` if it awaits an answer. */
  async attempt<T>({ member, place, cause, subject }: HeldRequest, start: () => Promise<T>): Promise<T> {
    const key = `${member.id}/${place.channelId}/${subject}`;
    this.#held.delete(key);
    try {
      return await start();
    } catch (error) {
      if (!(error instanceof AwaitsAnswer)) throw error;
      const now = this.#clock.now();
      for (const [each, { until }] of this.#held) if (until <= now) this.#held.delete(each);
      if (this.#held.size >= MOST_HELD) throw error;
      this.#held.set(key, { member, place, cause, subject, start, cardKey: error.cardKey, until: now + DAY });
      throw new Refusal(`${error.message} Or it starts by itself once the card here is answered.`, { cause: error });
    }
  }

  /** Returns whether a request with this cause was held. */
  drop(cause: string): boolean {
    const [key] = [...this.#held].find(([, held]) => held.cause === cause) ?? [];
    return key !== undefined && this.#held.delete(key);
  }

  /** Starts what waited for this card, in order, and tells each place of a refusal. Gives how many started. */
  async release({ access, poster }: Front, cardKey: string): Promise<number> {
    let started = 0;
    for (const [key, held] of this.#held) {
      if (held.cardKey !== cardKey) continue;
      this.#held.delete(key);
      const { member, place, cause, until } = held;
      try {
        if (until <= this.#clock.now() || !(await access.mayPromptNow(member.id, place))) continue;
        await held.start();
        started++;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const text = `What ${quote(member.name, 60)} asked for did not start. ${error.message}`;
        await poster.post(`held/${cause}`, place, { kind: "notice", text });
      }
    }
    return started;
  }
}
