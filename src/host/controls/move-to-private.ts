import type { Place } from "../../domain/place.ts";
import type { Session } from "../../domain/session.ts";
import type { Store } from "../../store/store.ts";

/**
 * Makes a session private to `place`, with the sub-agents below it that have no thread of their own, as it may pass on
 * to them what it hears there. Gives them all.
 */
export async function moveToPrivate(store: Store, key: string, place: Place, by: string): Promise<Session[]> {
  const move = async (each: string): Promise<Session[]> => {
    const moved = [await store.sessions.update(each, () => ({ privateTo: place, moved: { by, with: key } }))];
    for (const child of await store.listings.childrenOf(each))
      if (!(await store.sessions.threadOf(child.key))) moved.push(...(await move(child.key)));
    return moved;
  };
  return move(key);
}
