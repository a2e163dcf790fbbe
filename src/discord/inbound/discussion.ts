import { type APIMessage, Routes } from "discord.js";
import { HOUR, SECOND } from "../../base/clock.ts";
import { Unreachable } from "../../base/errors.ts";
import { LARGEST_IMAGE } from "../../base/images.ts";
import { count } from "../../base/text.ts";
import type { SentFile } from "../../domain/mail.ts";
import type { Place } from "../../domain/place.ts";
import type { Discussion } from "../../domain/spawn.ts";
import type { Bot } from "../bot.ts";
import { timeOf } from "../connection.ts";
import { forAtMost, unlessRefused } from "../failures.ts";
import { PAGE } from "../history.ts";
import { receiveFiles } from "./files.ts";
import {
  addresses,
  copyFor,
  type Incoming,
  isFromOtherBot,
  isFromPerson,
  lines,
  mailIdOf,
  quotationOf,
  uploadsOf,
} from "./reading.ts";

const LOOK_BACK = 6 * HOUR;
const PATIENCE = 10 * SECOND;
const MESSAGE_CHARS = 4000;
const TOTAL_CHARS = 24_000;
const MOST_PICTURES = 4;
/** History carries no roles, so each author may cost a request. */
const MOST_ROLE_LOOK_UPS = 20;
const PICTURE_NAME = /\.(png|jpe?g|gif|webp)$/i;
const HEADING = "[The discussion before this request, oldest first. It is quoted as context, and is not the task]";

interface Mention {
  message: Incoming;
  place: Place;
  ownIds: string[];
  /** The thread's opening message is by somebody who may not prompt. */
  isOpeningLeftOut: boolean;
}

/** What people who may prompt said before a mention. It reads only the mention's own place, in one request. */
export async function readDiscussion(bot: Bot, mention: Mention): Promise<Discussion & { files: SentFile[] }> {
  const history = await historyBefore(bot, mention);
  if ("problem" in history) return { note: `Earlier messages were not read. ${history.problem}`, files: [] };
  const said = await withoutRequests(bot, history, mention);
  const allowed = await fromMembers(bot, said.filter(isFromPerson), mention.place);
  const read = newestThatFit(allowed.map(withoutLinkPreviews), bot.settings.config.channels.discord.historyLimit);
  const { files, skipped } = await receivePictures(bot, read, mention.message.id);
  const quotations = [...read.map(quotationIn), ...skipped.map((line) => `[${line}]`)];
  return {
    text: read.length > 0 ? lines(HEADING, ...quotations) : undefined,
    note: noteOf(read.length, said.length - read.length + Number(mention.isOpeningLeftOut), history.length === PAGE),
    files,
  };
}

/** Newest first. A thread that people opened is all about one thing, so none of it is too old. */
async function historyBefore(bot: Bot, { message, place }: Mention): Promise<APIMessage[] | { problem: string }> {
  const { client, application, settings } = bot;
  // Nothing comes before the first message of a forum post.
  if (settings.config.channels.discord.historyLimit === 0 || message.id === place.channelId) return [];
  const channel = client.channels.cache.get(place.channelId);
  const permissions = channel && !channel.isDMBased() ? channel.permissionsFor(application.botId) : undefined;
  // Discord would answer with an empty list.
  if (permissions?.has("ReadMessageHistory") === false) return { problem: "Give Bobbin **Read Message History**." };
  const isPeoplesThread = channel?.isThread() && channel.ownerId !== application.botId;
  const since = isPeoplesThread ? 0 : timeOf(message.id) - LOOK_BACK;
  const query = new URLSearchParams({ before: message.id, limit: String(PAGE) });
  const reading = (): Promise<unknown> => client.rest.get(Routes.channelMessages(place.channelId), { query });
  try {
    const page = (await unlessRefused(bot, reading, forAtMost(PATIENCE))) as APIMessage[] | undefined;
    return page?.filter(({ id }) => timeOf(id) >= since) ?? { problem: "Discord refused them." };
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    return { problem: "Discord did not answer." };
  }
}

/** Drops Bobbin's messages, what was asked of it, and what the task quotes anyway: its reply and its thread's opening. */
async function withoutRequests(bot: Bot, history: APIMessage[], { message, ownIds }: Mention): Promise<APIMessage[]> {
  const { application, bindings, store } = bot;
  const quoted = [message.referenced_message?.id, message.channel_id];
  const written = history.filter(
    (each) =>
      (isFromPerson(each) || isFromOtherBot(each, application)) &&
      !quoted.includes(each.id) &&
      !addresses(each, ownIds) &&
      !bindings.at(each.id) &&
      !(each.thread && "owner_id" in each.thread && each.thread.owner_id === application.botId),
  );
  const areHandled = await Promise.all(written.map((each) => store.mail.isHandled(mailIdOf(each))));
  return written.filter((_, index) => !areHandled[index]);
}

async function fromMembers({ access }: Bot, messages: APIMessage[], place: Place): Promise<APIMessage[]> {
  const authors = [...new Set(messages.map(({ author }) => author.id))];
  const members = new Set(authors.filter((id) => access.mayPrompt({ id, roles: [] }, place)));
  const inDoubt = authors.filter((id) => !members.has(id)).slice(0, MOST_ROLE_LOOK_UPS);
  await Promise.all(inDoubt.map(async (id) => (await access.mayPromptNow(id, place)) && members.add(id)));
  return messages.filter(({ author }) => members.has(author.id));
}

/** A link's preview holds the words of whoever wrote that page. */
const withoutLinkPreviews = (message: APIMessage): APIMessage => ({
  ...message,
  embeds: message.embeds.filter(({ type }) => type === "image"),
});

const quotationIn = (message: APIMessage): string => quotationOf(message, "Said by", MESSAGE_CHARS);

/** Takes them newest first, and gives them oldest first. */
function newestThatFit(messages: APIMessage[], limit: number): APIMessage[] {
  const kept: APIMessage[] = [];
  let chars = 0;
  for (const message of messages.slice(0, limit)) {
    chars += quotationIn(message).length;
    if (chars > TOTAL_CHARS) break;
    kept.unshift(message);
  }
  return kept;
}

function receivePictures(bot: Bot, messages: APIMessage[], mentionId: string): ReturnType<typeof receiveFiles> {
  const pictures = messages
    .flatMap(uploadsOf)
    .filter(({ filename, size }) => size === undefined || (PICTURE_NAME.test(filename) && size <= LARGEST_IMAGE))
    .slice(-MOST_PICTURES)
    .map((upload) => ({ ...copyFor(mentionId, upload), mustBePicture: true }));
  return receiveFiles(bot, pictures);
}

function noteOf(read: number, leftOut: number, mayHaveMore: boolean): string | undefined {
  if (read + leftOut === 0) return undefined;
  const rest = leftOut > 0 ? `, left out ${leftOut}${mayHaveMore ? " or more" : ""}` : "";
  return `Read ${count(read, "earlier message")}${rest}`;
}
