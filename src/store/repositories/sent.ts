import { type PostedMessages, REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** What has been sent to Discord, so that a replay edits and does not repeat. */
export function sentRepository({ slots, lastSent }: Tables) {
  return {
    findMessages: (partId: string): Promise<PostedMessages | undefined> => slots.get(partId),
    saveMessages: (partId: string, messages: PostedMessages): Promise<void> =>
      slots.set(partId, messages, REPLAY_WINDOW),
    lastMessageIn: (channelId: string): Promise<string | undefined> => lastSent.get(channelId),
    saveLastMessage: (channelId: string, messageId: string): Promise<void> =>
      lastSent.set(channelId, messageId, REPLAY_WINDOW),
  };
}
