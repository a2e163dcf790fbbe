import type { Post } from "../../domain/post.ts";

import type { Tables } from "../tables.ts";

/** Posts that are not yet in Discord. */
export interface OutboxRepository {
  /** In the order of posting. */
  list(): Promise<Post[]>;
  find(id: string): Promise<Post | undefined>;
  save(post: Post): Promise<void>;
  remove(...ids: string[]): Promise<void>;
}

export function outboxRepository({ outbox }: Tables): OutboxRepository {
  return {
    list: async () => (await outbox.values()).sort((a, b) => a.order - b.order),
    find: (id) => outbox.get(id),
    save: (post) => outbox.set(post.id, post),
    remove: (...ids) => outbox.delete(...ids),
  };
}
