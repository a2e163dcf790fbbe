import { type APIMessage, type REST, Routes } from "discord.js";

/** The most messages that one request gives. */
export const PAGE = 100;

/** The messages that follow `after`, oldest first. Discord gives each page newest first. */
export async function* messagesAfter(
  rest: REST,
  channelId: string,
  after: string,
  attempt: (request: () => Promise<unknown>) => Promise<unknown>,
): AsyncGenerator<APIMessage> {
  for (let cursor = after; ; ) {
    const query = new URLSearchParams({ after: cursor, limit: String(PAGE) });
    const page = ((await attempt(() => rest.get(Routes.channelMessages(channelId), { query }))) ?? []) as APIMessage[];
    page.sort((a, b) => (BigInt(a.id) < BigInt(b.id) ? -1 : 1));
    yield* page;
    const last = page.at(-1);
    if (!last || page.length < PAGE) return;
    cursor = last.id;
  }
}
