import type { Backend } from "../backend/backend.ts";
import { sequence } from "../ids.ts";
import { Lanes } from "../lanes.ts";
import type { Secrets } from "../secrets.ts";
import type { Clock } from "../time/clock.ts";
import type { Place } from "./place.ts";
import type { PostBody, Source } from "./posts.ts";

/** The writing end of the outbox. */
export interface Poster {
  /** Resolves once the post is stored. Posts to one channel appear in the order of the calls. */
  post(id: string, place: Place, body: PostBody, from?: Source): Promise<void>;
}

export function createPoster({ store, bus }: Backend, clock: Clock, secrets: Secrets): Poster {
  const channels = new Lanes();
  let nextOrder: (() => number) | undefined;
  return {
    post: (id, place, body, from) =>
      channels.run(place.channelId, async () => {
        // A replay must not send a post that still waits to the back of its channel.
        if (await store.outbox.get(id)) return;
        const inherited = nextOrder ? [] : await store.outbox.all();
        nextOrder ??= sequence(inherited.map(([, post]) => post));
        await store.outbox.set(id, {
          id,
          place,
          body: secrets.hideIn(body),
          from,
          at: clock.now(),
          order: nextOrder(),
        });
        bus.publish("posted", { id });
      }),
  };
}
