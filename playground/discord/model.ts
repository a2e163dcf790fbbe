import type {
  APIDMChannel,
  APIGuildForumChannel,
  APIGuildMember,
  APIMessage,
  APINewsChannel,
  APIRole,
  APITextChannel,
  APIThreadChannel,
  APIThreadMetadata,
} from "discord-api-types/v10";

/** The bit field enums have no member for zero. */
export const NO_FLAGS: number = 0;

export interface StoredFile {
  name: string;
  data: Buffer;
}

export interface FileInput {
  name: string;
  data: Buffer | string;
  contentType?: string;
  /** The size to claim, when it should differ from the real one. */
  size?: number;
  /** The length of a voice message. */
  seconds?: number;
  /** Its download gives 404. */
  broken?: boolean;
}

/** A live object: edits change it in place. */
export interface StoredMessage extends APIMessage {
  /** User ids, role ids and "everyone", over the send and all edits. */
  pinged: string[];
  /** Every content it ever had. */
  versions: string[];
  /** In the order of `attachments`. */
  files: StoredFile[];
}

export interface Guild {
  id: string;
  name: string;
  ownerId: string;
  roles: Map<string, APIRole>;
  members: Map<string, APIGuildMember>;
  channels: Set<GuildChannel>;
  activeThreads: Set<Thread>;
}

interface ChannelBase {
  /** Sorted by id. */
  messages: StoredMessage[];
  typingCount: number;
}

export interface GuildChannel extends ChannelBase {
  kind: "guild";
  data: APITextChannel | APINewsChannel | APIGuildForumChannel;
  guild: Guild;
  threads: Set<Thread>;
  /** In the order they were archived. */
  archivedThreads: Set<Thread>;
}

export interface Thread extends ChannelBase {
  kind: "thread";
  data: APIThreadChannel & { thread_metadata: APIThreadMetadata; owner_id: string };
  guild: Guild;
  parent: GuildChannel;
  members: Set<string>;
}

export interface DirectChannel extends ChannelBase {
  kind: "dm";
  data: APIDMChannel;
  guild?: undefined;
}

export type Channel = GuildChannel | Thread | DirectChannel;
