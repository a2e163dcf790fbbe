import type { Post } from "../../domain/post.ts";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Services } from "../../transport/services.ts";

/** As many as a channel takes at once. An earlier turn that has no more waiting holds nobody up. */
const FEW_POSTS = 5;

function groupBy<Key>(posts: Post[], keyOf: (post: Post) => Key): Map<Key, Post[]> {
  const groups = new Map<Key, Post[]>();
  for (const post of posts) {
    const group = groups.get(keyOf(post)) ?? [];
    groups.set(keyOf(post), group);
    group.push(post);
  }
  return groups;
}

/** Of one turn's waiting posts, those that a stop leaves out. A turn that ended by itself still gives its answer. */
function foldable(posts: Post[]): Post[] {
  const end = posts.find(({ body }) => body.kind === "turn-end");
  const before = posts.filter((post) => post !== end);
  if (end?.body.kind !== "turn-end" || before.length === 0) return before;
  const { ending, text } = end.body;
  if (ending.stopped) return text.trim() ? posts : before;
  const answer = text.trim() ? end : before.findLast(({ body }) => body.kind === "text");
  return before.filter((post) => post !== answer);
}

/**
 * Replaces the unsent posts of stopped sessions with a one-line notice. `wasBusy` tells whether the
 * stop ended a turn; if not, it is meant for the last turn that still shows. Returns whether anything was folded.
 */
export async function collapseBacklog(
  { store, poster }: Services,
  sessions: Session[],
  wasBusy: boolean,
): Promise<boolean> {
  const waiting = await store.outbox.list();
  const taken = new Set(waiting.flatMap(({ body }) => (body.kind === "notice" && body.folds) || []));
  const bySession = groupBy(waiting, ({ id, from }) => (taken.has(id) ? undefined : from?.sessionKey));
  let folded = false;
  for (const { key, depth } of sessions) {
    for (const there of groupBy(bySession.get(key) ?? [], ({ place }) => place.channelId).values()) {
      const turns = [...groupBy(there, ({ from }) => from?.turnId).values()];
      const isMeant = (posts: Post[]): boolean =>
        posts.some(({ body }) => body.kind === "turn-end" && body.ending.stopped) ||
        (!wasBusy && posts === turns.at(-1));
      const posts = turns.filter((each) => isMeant(each) || each.length > FEW_POSTS).flatMap(foldable);
      const last = posts.at(-1);
      if (!last) continue;
      // Only spawned sessions are found by the start of their id.
      const target = depth > 0 ? sessionIdOf(key).slice(0, 8) : sessionIdOf(key);
      const text = `\`/subagents log target:${target}\` has what the agent wrote.`;
      await poster.post(`fold/${last.id}`, last.place, { kind: "notice", text, folds: posts.map(({ id }) => id) });
      folded = true;
    }
  }
  return folded;
}
