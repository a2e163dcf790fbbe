import {
  ChannelFlags,
  ChannelType,
  RESTJSONErrorCodes as Code,
  DiscordAPIError,
  HTTPError,
  RateLimitError,
  REST,
  Routes,
  ThreadAutoArchiveDuration,
} from "discord.js";
import { z } from "zod";
import { SECOND } from "../base/clock.ts";
import { formatDuration } from "../base/durations.ts";
import { messageOf, Refusal } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { ServerChannel } from "./channel-lookup.ts";
import { type Grant, missingPermissions, type Needed, permissionNames } from "./inspection.ts";

const LONGEST_WAIT = 10 * SECOND;
const NAME = "Bobbin's live check";
const ABOUT = "`bobbin doctor --live` is testing this channel. You may delete this thread.";
const FORUMS: number[] = [ChannelType.GuildForum, ChannelType.GuildMedia];

// https://discord.com/developers/docs/topics/opcodes-and-status-codes#json
const FIXES = new Map<unknown, string>([
  [Code.MaximumActiveThreads, "Close some of the server's threads."],
  [Code.TagRequiredToCreateAForumPostInThisChannel, "Add a tag that is not only for moderators, under Edit Channel."],
  [Code.MessageWasBlockedByAutomaticModeration, "Exempt the bot's role under Server Settings > AutoMod."],
  [Code.SendMessagesHasBeenTemporarilyDisabled, "That passes by itself: try again later."],
  [Code.UnknownChannel, "It was deleted during the check: try again."],
  [Code.UnknownMessage, "Somebody, or a moderation bot, deleted it during the check: try again."],
]);

const created = z.object({ id: z.string() });

/**
 * Does in a thread of its own what Bobbin does in a session's. Each step throws a `Refusal` with its cause and fix.
 * It opens no gateway session, and a running bot takes no bot's message for a prompt.
 */
export class TrialThread {
  readonly #rest: REST;
  readonly #channel: ServerChannel;
  readonly #grant: Grant;
  readonly #isForum: boolean;
  #threadId = "";
  #messageId = "";

  constructor(apiUrl: string, token: string, channel: ServerChannel, grant: Grant) {
    this.#rest = new REST({
      api: apiUrl,
      retries: 0,
      // Otherwise discord.js waits in silence, and the limit on new threads lasts for minutes.
      rejectOnRateLimit: ({ retryAfter }) => retryAfter > LONGEST_WAIT,
    }).setToken(token);
    this.#channel = channel;
    this.#grant = grant;
    this.#isForum = FORUMS.includes(channel.type);
  }

  /** Outside a forum, a mention is answered in the channel itself, where the trial posts nothing. */
  get cannotAnswerMentions(): boolean {
    return !this.#isForum && missingPermissions(this.#grant, ["SendMessages"]).length > 0;
  }

  async open(): Promise<void> {
    const body = { name: NAME, auto_archive_duration: ThreadAutoArchiveDuration.OneHour, ...this.#kindOfThread() };
    const thread = await this.#explained([this.#isForum ? "SendMessages" : "CreatePublicThreads"], () =>
      this.#rest.post(Routes.threads(this.#channel.id), { body }),
    );
    this.#threadId = created.parse(thread).id;
  }

  async post(): Promise<void> {
    const message = await this.#explained(["SendMessagesInThreads"], () =>
      this.#rest.post(Routes.channelMessages(this.#threadId), { body: { content: ABOUT } }),
    );
    this.#messageId = created.parse(message).id;
  }

  async edit(): Promise<void> {
    const body = { content: `${ABOUT} Editing works.` };
    await this.#explained(["SendMessagesInThreads"], () =>
      this.#rest.patch(Routes.channelMessage(this.#threadId, this.#messageId), { body }),
    );
  }

  async upload(): Promise<void> {
    const files = [{ name: "check.txt", data: Buffer.from("Uploading works.\n") }];
    await this.#explained(["AttachFiles"], () =>
      this.#rest.post(Routes.channelMessages(this.#threadId), { body: { content: "A test file." }, files }),
    );
  }

  async react(): Promise<void> {
    const route = Routes.channelMessageOwnReaction(this.#threadId, this.#messageId, "✅");
    await this.#explained(["AddReactions", "ReadMessageHistory"], () => this.#rest.put(route));
  }

  /** Without the permission, Discord answers with an empty list and no error. */
  async readHistory(): Promise<void> {
    const needed: Needed[] = ["ReadMessageHistory"];
    const history = await this.#explained(needed, () => this.#rest.get(Routes.channelMessages(this.#threadId)));
    const messages = z.array(created).parse(history);
    if (messages.some(({ id }) => id === this.#messageId)) return;
    throw new Refusal(`Discord left out the message just posted. ${this.#howToGrant(needed)}`);
  }

  /** A thread's creator needs no Manage Threads for this. */
  async archive(): Promise<void> {
    await this.#explained(["ViewChannel"], () =>
      this.#rest.patch(Routes.channel(this.#threadId), { body: { archived: true } }),
    );
  }

  #kindOfThread(): object {
    const { type, flags, available_tags } = this.#channel;
    if (type === ChannelType.GuildText) return { type: ChannelType.PublicThread };
    if (type === ChannelType.GuildAnnouncement) return { type: ChannelType.AnnouncementThread };
    if (!this.#isForum) throw new Refusal("This kind of channel has none. Give a text, announcement or forum channel.");
    const tag = flags & ChannelFlags.RequireTag ? available_tags.find(({ moderated }) => !moderated) : undefined;
    return { message: { content: NAME }, applied_tags: tag && [tag.id] };
  }

  async #explained(needed: Needed[], request: () => Promise<unknown>): Promise<unknown> {
    try {
      return await request();
    } catch (error) {
      throw new Refusal(this.#explain(error, needed), { cause: error });
    }
  }

  #explain(error: unknown, needed: Needed[]): string {
    if (error instanceof RateLimitError) {
      return `Discord limits how often that may be done. Try again in ${formatDuration(error.retryAfter)}.`;
    }
    if (error instanceof HTTPError) return `Discord failed with HTTP ${error.status}. Try again later.`;
    const said = quote(messageOf(error));
    if (!(error instanceof DiscordAPIError)) return `Discord did not answer: ${said}. Check the network.`;
    const { code, status } = error;
    if (!code) {
      return `HTTP ${status} came with no error code, so a proxy or Discord's firewall refused it. Try again later, or from another network.`;
    }
    const isForbidden = code === Code.MissingAccess || code === Code.MissingPermissions;
    const fix = isForbidden ? this.#howToGrant(needed) : FIXES.get(code);
    return `Discord says ${said} (${code}). ${fix ?? "Try again, and report this output if it stays."}`;
  }

  #howToGrant(needed: Needed[]): string {
    const missing = missingPermissions(this.#grant, needed);
    const where = `in ${quote(`#${this.#channel.name}`)}`;
    if (missing.length > 0) return `Give the bot ${missing.join(" and ")} ${where}, under Edit Channel > Permissions.`;
    return `The bot has ${permissionNames(needed).join(" and ")} ${where}, so check that it is not timed out, and try again.`;
  }
}
