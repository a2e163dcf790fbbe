import type { Post } from "../../domain/post.ts";
import type { Tables } from "../tables.ts";
import { byId } from "./by-id.ts";

/** Posts that are not yet in Discord. */
export function outboxRepository({ outbox }: Tables) {
  return {
    ...byId(outbox),
    /** In the order of posting. */
    list: async (): Promise<Post[]> => (await outbox.values()).sort((a, b) => a.order - b.order),
  };
}
