import { type APIMessage, Routes } from "discord.js";
import { oneLine } from "../../base/text.ts";
import type { Connection } from "../connection.ts";
import { unlessRefused } from "../failures.ts";
import { type Incoming, lines, quotationOf } from "./reading.ts";

/** The longest message that a person can write. */
const OPENING_CHARS = 4000;
const TITLE_CHARS = 100;

interface ThreadOpening {
  text: string;
  /** The message that `text` quotes. */
  quoted?: APIMessage;
}

/** What a message's forum post or thread is about: its title, and the message that it was opened with or on. */
export async function threadOpeningOf(connection: Connection, message: Incoming): Promise<ThreadOpening | undefined> {
  const { client } = connection;
  const thread = await unlessRefused(connection, () => client.channels.fetch(message.channel_id));
  if (!thread?.isThread() || !thread.parentId) return undefined;
  const isPost = thread.parent?.isThreadOnly() ?? false;
  const title = `[${isPost ? "Forum post" : "Thread"}: ${oneLine(thread.name, TITLE_CHARS)}]`;
  // The opening message has the thread's id. A post holds it; otherwise it is in the parent channel.
  if ([message.id, message.referenced_message?.id].includes(thread.id)) return { text: title };
  const route = Routes.channelMessage(isPost ? thread.id : thread.parentId, thread.id);
  const opening = (await unlessRefused(connection, () => client.rest.get(route))) as APIMessage | undefined;
  if (!opening) return isPost ? { text: title } : undefined;
  return { text: lines(title, quotationOf(opening, "Opening message by", OPENING_CHARS)), quoted: opening };
}
