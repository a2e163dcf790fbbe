import type { Clock } from "../base/clock.ts";
import { sequence } from "../base/ids.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import type { Secrets } from "../base/secrets.ts";
import type { Place } from "../domain/place.ts";
import type { PostBody, Source } from "../domain/post.ts";
import type { Backend } from "./backend.ts";

/** The writing end of the outbox. */
export interface Poster {
  /** Resolves once the post is stored. Posts to one channel appear in the order of the calls. */
  post(id: string, place: Place, body: PostBody, from?: Source): Promise<void>;
}

export function createPoster({ store, bus }: Backend, clock: Clock, secrets: Secrets): Poster {
  const channels = new KeyedMutex();
  let nextOrder: (() => number) | undefined;
  return {
    post: (id, place, body, from) =>
      channels.run(place.channelId, async () => {
        // A replay must not send a post that still waits to the back of its channel.
        if (await store.outbox.find(id)) return;
        const inherited = nextOrder ? [] : await store.outbox.list();
        nextOrder ??= sequence(inherited);
        await store.outbox.save({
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
