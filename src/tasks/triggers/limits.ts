import { HOUR } from "../../base/clock.ts";
import { idFrom } from "../../base/ids.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { Trigger } from "../../config/triggers.ts";
import type { Place } from "../../domain/place.ts";
import type { Services } from "../../transport/services.ts";

const idOf = ({ channel, from, contains = "" }: Trigger): string => idFrom(channel, from, contains);

interface Notice {
  reason: "limit" | "owner";
  messageId: string;
  place: Place;
  text: string;
}

/**
 * Keeps a storm of alerts from becoming a storm of tasks or of notices. It counts by Bobbin's clock and not by the
 * messages' times, or a day's downtime would start a day's worth at once.
 */
export class TriggerLimits {
  readonly #services: Services;
  readonly #locks = new KeyedMutex();

  constructor(services: Services) {
    this.#services = services;
  }

  /** Counts the message against `perHour`, and gives whether it fits. One that is counted already still does. */
  admit(trigger: Trigger, messageId: string): Promise<boolean> {
    const { store, clock } = this.#services;
    const id = idOf(trigger);
    return this.#locks.run(id, async () => {
      const activity = await store.triggers.activityOf(id);
      if (activity.starts.some((start) => start.messageId === messageId)) return true;
      const recent = activity.starts.filter(({ at }) => at > clock.now() - HOUR);
      if (recent.length >= trigger.perHour) return false;
      await store.triggers.saveActivity(id, { ...activity, starts: [...recent, { messageId, at: clock.now() }] });
      return true;
    });
  }

  /** Says why nothing starts, at most once an hour for each reason. */
  tell(trigger: Trigger, { reason, messageId, place, text }: Notice): Promise<void> {
    const { store, clock, poster } = this.#services;
    const id = idOf(trigger);
    return this.#locks.run(id, async () => {
      const activity = await store.triggers.activityOf(id);
      if ((activity.toldAt[reason] ?? 0) > clock.now() - HOUR) return;
      await poster.post(`trigger/${messageId}`, place, { kind: "notice", text });
      await store.triggers.saveActivity(id, { ...activity, toldAt: { ...activity.toldAt, [reason]: clock.now() } });
    });
  }
}
