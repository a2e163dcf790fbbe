import { ChannelType, RESTJSONErrorCodes as Code, DiscordAPIError, type REST, Routes } from "discord.js";
import { z } from "zod";
import { Refusal } from "../base/errors.ts";
import { quote, unquote } from "../base/text.ts";

export const COPY_ID = "With Developer Mode on, right-click the channel and choose Copy Channel ID.";
const IS_DM = "That is a DM, which has no threads. Give the id of a channel in a server.";

const MENTION = /^<#(\d+)>$/;
const LINK = /^<?(?:https?:\/\/)?(?:\w+\.)?discord(?:app)?\.com\/channels\/(@me|\d+)\/(\d+)/i;
const THREADS: number[] = [ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread];
const WITH_THREADS: number[] = [
  ChannelType.GuildText,
  ChannelType.GuildAnnouncement,
  ChannelType.GuildForum,
  ChannelType.GuildMedia,
];

const channelSchema = z.object({
  id: z.string(),
  type: z.number(),
  name: z.string().nullish(),
  guild_id: z.string().optional(),
  parent_id: z.string().nullish(),
  flags: z.number().default(0),
  available_tags: z.array(z.object({ id: z.string(), moderated: z.boolean() })).default([]),
});

export type ServerChannel = z.output<typeof channelSchema> & { name: string; guild_id: string };

/** From an id, a mention or a link. What was typed is not repeated, as it may be a token pasted by mistake. */
export function parseChannelId(typed: string): string {
  const text = unquote(typed);
  const [, server, linked] = LINK.exec(text) ?? [];
  if (server === "@me") throw new Refusal(IS_DM);
  const id = linked ?? MENTION.exec(text)?.[1] ?? text;
  if (/^\d{15,20}$/.test(id)) return id;
  throw new Refusal(`That is not a channel's id or link. ${COPY_ID}`);
}

export const hasThreads = ({ type }: ServerChannel): boolean => WITH_THREADS.includes(type);

/** A server's list of channels leaves out those hidden from the bot, so only this tells them from deleted ones. */
export async function lookUpChannel(rest: REST, id: string, { takesThread = false } = {}): Promise<ServerChannel> {
  const answer = await rest.get(Routes.channel(id)).catch((error: unknown) => {
    const code = error instanceof DiscordAPIError ? error.code : undefined;
    if (code === Code.UnknownChannel) throw new Refusal(`Discord has no channel ${id}. ${COPY_ID}`);
    if (code !== Code.MissingAccess) throw error;
    throw new Refusal(
      `The channel ${id} is hidden from the bot. Give it View Channel under Edit Channel > Permissions, or invite it if it is not in that server.`,
    );
  });
  const { name, guild_id, ...channel } = channelSchema.parse(answer);
  if (!guild_id) throw new Refusal(IS_DM);
  if (THREADS.includes(channel.type)) {
    if (takesThread && channel.parent_id) return lookUpChannel(rest, channel.parent_id);
    throw new Refusal(`${quote(name ?? id)} is a thread. Give the id of its channel, ${channel.parent_id}.`);
  }
  return { ...channel, name: name ?? id, guild_id };
}
