import { refusal } from "./errors.ts";
import type { Channel, StoredMessage } from "./model.ts";

/** The index of the first message whose id is at least this. */
export function positionOf({ messages }: Channel, id: bigint): number {
  let low = 0;
  let high = messages.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (BigInt(messages[middle]?.id ?? 0) < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function findMessage(channel: Channel, id: string): StoredMessage | undefined {
  if (!/^\d+$/.test(id)) return undefined;
  const message = channel.messages[positionOf(channel, BigInt(id))];
  return message?.id === id ? message : undefined;
}

export function requireMessage(channel: Channel, id: string): StoredMessage {
  const message = findMessage(channel, id);
  if (!message) throw refusal("unknownMessage");
  return message;
}

export interface HistoryQuery {
  limit: number;
  before?: string;
  after?: string;
  around?: string;
}

/** Always newest first, although `after` selects the oldest messages that follow. */
export function historyPage(channel: Channel, { limit, before, after, around }: HistoryQuery): StoredMessage[] {
  let end = channel.messages.length;
  if (before) end = positionOf(channel, BigInt(before));
  if (after) end = positionOf(channel, BigInt(after) + 1n) + limit;
  if (around) end = positionOf(channel, BigInt(around)) + Math.ceil(limit / 2);
  return channel.messages.slice(Math.max(0, end - limit), end).reverse();
}
