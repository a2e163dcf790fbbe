import { type PostedMessages, REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** What has been sent to Discord, so that a replay edits and does not repeat. */
export interface SentRepository {
  findMessages(partId: string): Promise<PostedMessages | undefined>;
  saveMessages(partId: string, messages: PostedMessages): Promise<void>;
  lastMessageIn(channelId: string): Promise<string | undefined>;
  saveLastMessage(channelId: string, messageId: string): Promise<void>;
}

export function sentRepository({ slots, lastSent }: Tables): SentRepository {
  return {
    findMessages: (partId) => slots.get(partId),
    saveMessages: (partId, messages) => slots.set(partId, messages, REPLAY_WINDOW),
    lastMessageIn: (channelId) => lastSent.get(channelId),
    saveLastMessage: (channelId, messageId) => lastSent.set(channelId, messageId, REPLAY_WINDOW),
  };
}
